#include "nic_sim/daemon/monitors/wait_causes.hpp"

#include <algorithm>
#include <cmath>

namespace gnisim::daemon {

template <class Counts>
const WaitCauses::News* WaitCauses::last_between(Pe pe, double begin, double end, Counts counts) const {
  const std::deque<News>& all = news_.at(raw(pe));
  const auto found = std::find_if(all.rbegin(), all.rend(), [&](const News& news) {
    return news.time >= begin && news.time <= end && counts(news);
  });
  return found != all.rend() ? &*found : nullptr;
}

WaitCauses::Origin WaitCauses::origin_of_post(Pe from, double time,
                                              std::optional<double> waiting_since) const {
  const auto has_woken_it = [](const News& news) { return !news.target && news.has_event; };
  const News* earlier = waiting_since && *waiting_since < time
                            ? last_between(from, *waiting_since, time, has_woken_it)
                            : nullptr;
  return earlier != nullptr ? earlier->origin : Origin{from, time};
}

void WaitCauses::add(Pe pe, const News& news) {
  constexpr size_t news_kept = 64;
  if (raw(pe) >= news_.size()) return;
  std::deque<News>& all = news_[raw(pe)];
  all.push_back(news);
  if (all.size() > news_kept) all.pop_front();
}

void WaitCauses::note_landing(Pe at, double time, Origin origin, bool has_event) {
  add(at, {time, origin, std::nullopt, has_event});
}

void WaitCauses::note_completion(Pe from, Pe to, double time, Origin origin) {
  add(from, {time, origin, to, true});
}

void WaitCauses::explain(WaitRecord& wait) const {
  if (wait.kind == WaitKind::sleep) return;
  const auto last = [&](auto counts) { return last_between(wait.pe, wait.begun, wait.ended, counts); };
  // A loop may look at memory between its polls. A spin may watch that into which its PE fetches.
  const News* news = wait.kind == WaitKind::spin || wait.kind == WaitKind::watch
                         ? last([](const News& each) { return !each.target; })
                         : nullptr;
  if (news == nullptr)
    news = last([&](const News& each) { return each.has_event || wait.kind != WaitKind::call; });
  // In real time a thread may see news before the daemon has noted the time.
  if (news == nullptr)
    news = last_between(wait.pe, wait.ended, INFINITY,
                        [&](const News& each) { return each.has_event && each.origin.time <= wait.ended; });
  if (news == nullptr) return;
  const bool is_own = news->target && news->origin.pe == wait.pe;
  wait.cause = is_own ? WaitCause::transfer : WaitCause::peer;
  wait.awaited = is_own ? *news->target : news->origin.pe;
  wait.caused = news->origin.time;
}

}  // namespace gnisim::daemon
