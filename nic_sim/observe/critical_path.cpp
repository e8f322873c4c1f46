#include "nic_sim/observe/critical_path.hpp"

#include <algorithm>

namespace gnisim::observe {

void CriticalPath::add(const WaitRecord& wait, uint32_t site) {
  constexpr size_t waits_max = 2'000'000;
  if (cut_at_ || ++count_ > waits_max) return static_cast<void>(cut_at_ = cut_at_.value_or(wait.begun));
  Pe origin = no_pe;
  if (wait.cause == WaitCause::transfer) origin = wait.pe;
  if (wait.cause == WaitCause::peer && raw(wait.awaited) < waits_.size()) origin = wait.awaited;
  waits_.at(raw(wait.pe))
      .push_back({wait.begun, wait.ended, wait.caused, site, origin, wait.cause == WaitCause::unfinished});
}

std::vector<CriticalPath::Segment> CriticalPath::follow(const std::vector<std::optional<Life>>& lives) const {
  // Less than a trace can tell apart.
  constexpr double rounding = 0.0005;
  const auto end_of = [this](const std::optional<Life>& life) {
    if (!life) return -1.0;
    const std::vector<Wait>& waits = waits_.at(raw(life->pe));
    return !waits.empty() && waits.back().is_unfinished ? waits.back().begun : life->ended;
  };
  const auto last = std::max_element(lives.begin(), lives.end(), [&](const auto& one, const auto& other) {
    return end_of(one) < end_of(other);
  });
  if (last == lives.end() || !*last) return {};

  std::vector<Segment> path;
  Pe pe = (*last)->pe;
  double time = std::min(end_of(*last), cut_at_.value_or(end_of(*last)));
  const auto go_back = [&](double to, Part part, std::optional<uint32_t> site) {
    if (to < time - rounding) path.push_back({pe, to, time, part, site});
    time = std::min(time, to);
  };
  // By PE: how many of its last waits the path has passed. It meets none twice, and so it ends.
  std::vector<size_t> passed(waits_.size());
  for (;;) {
    const std::vector<Wait>& waits = waits_[raw(pe)];
    size_t& count = passed[raw(pe)];
    while (count < waits.size() && waits[waits.size() - 1 - count].begun >= time - rounding) ++count;
    if (count == waits.size()) break;
    const Wait& wait = waits[waits.size() - ++count];
    go_back(wait.ended, Part::computing, wait.site);
    const bool is_explained = wait.origin != no_pe && wait.caused <= time + rounding;
    go_back(is_explained ? wait.caused : wait.begun, is_explained ? Part::network : Part::waiting, wait.site);
    if (is_explained) pe = wait.origin;
  }
  if (const auto& life = lives[raw(pe)]) go_back(life->begun, Part::computing, std::nullopt);
  std::reverse(path.begin(), path.end());
  return path;
}

}  // namespace gnisim::observe
