#include "tools/gnisim/sweep/judgement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::command {
namespace {

template <class Fits>
uint64_t total(const Census& census, uint64_t SiteVisits::*count, Fits fits) {
  uint64_t sum = 0;
  for (const SiteVisits& site : census.sites) sum += site.traffic && fits(site) ? site.*count : 0;
  return sum;
}

// What has become of the transfers of one site, in a run that has passed.
class Aftermath {
 public:
  // `failed` is from the run without the fault.
  Aftermath(const SiteVisits& failed, Failing failing, const Census& before, const Census& after,
            std::span<const Census> calm)
      : failed_(failed),
        failing_(failing),
        before_(before),
        after_(after),
        calm_(calm),
        is_steady_(is_steady(failed)) {}

  bool is_applied_twice() const {
    if (failing_ != Failing::lost_response || failed_.effect != Effect::accumulates) return false;
    // Where the PEs draw numbers until those run out, the count stays as it was, and a number is skipped.
    if (failed_.fetches && after_.is_repeated_at_once) return true;
    const uint64_t by_handlers = done_by_own_pe(
        [&](const SiteVisits& site) { return is_new(site) && site.effect == Effect::accumulates; });
    return is_steady_ && done_at(failed_, after_) + by_handlers == done_at(failed_, before_) + 1;
  }

  // The PE has repeated a batch for the sake of the failed transfer, with an AMO that had succeeded. With a
  // fetch or a second AMO the batch may be a whole exchange, such as one under a lock.
  bool has_repeated_other_amo() const {
    size_t amos = 0;
    for (const SiteVisits& site : before_.sites) {
      if (!site.traffic || site.from != failed_.from || done_at(site, after_) <= done_at(site, before_))
        continue;
      if (site.fetches || !is_steady(site)) return false;
      if (site.effect != Effect::accumulates) continue;
      if (is_same_site(site, failed_) || site.traffic == Traffic::internal) return false;
      ++amos;
    }
    return amos == 1;
  }

  bool is_lost() const {
    const bool reads = failed_.effect == Effect::reads;
    if (failing_ == Failing::lost_response && !reads) return false;
    // Error handling may do it by other means.
    if (done_by_own_pe([&](const SiteVisits& site) {
          return is_new(site) && (reads || site.effect != Effect::reads) && may_make_up(site);
        }) != 0)
      return false;
    if (is_place_left_out()) return true;
    if (done_at(failed_, after_) >= done_at(failed_, before_) && is_steady_ && !reads) return false;
    if (!reads && is_done_elsewhere()) return false;
    const bool has_gone_on =
        done_by_own_pe([&](const SiteVisits& site) { return is_same_site(site, failed_); }) != 0;
    if (!has_gone_on) return true;
    // The site has worked again: as a retry, or as the next round of a loop.
    const bool is_one_short = is_steady_ && done_at(failed_, after_) + 1 == done_at(failed_, before_);
    if (failed_.traffic == Traffic::internal || (reads && failing_ == Failing::refusal)) return false;
    return is_one_short && (failed_.effect == Effect::accumulates || !after_.is_redone);
  }

 private:
  static uint64_t done_at(const SiteVisits& wanted, const Census& census,
                          uint64_t SiteVisits::*count = &SiteVisits::done) {
    return total(census, count, [&](const SiteVisits& site) { return is_same_site(site, wanted); });
  }
  // The site has as much to do in any order of the PEs.
  bool is_steady(const SiteVisits& site, uint64_t SiteVisits::*count = &SiteVisits::done) const {
    return std::all_of(calm_.begin(), calm_.end(), [&](const Census& other) {
      return done_at(site, other, count) == done_at(site, calm_.front(), count);
    });
  }
  // However many puts the site has made, one address has had none, and nothing else has brought its data.
  bool is_place_left_out() const {
    constexpr auto places = &SiteVisits::places;
    return is_steady(failed_, places) &&
           done_at(failed_, after_, places) < done_at(failed_, before_, places) &&
           done_at(failed_, after_, &SiteVisits::rewrites) != 0 && !is_done_elsewhere() &&
           std::none_of(after_.sites.begin(), after_.sites.end(), std::mem_fn(&SiteVisits::has_made_up));
  }
  // Since the fault.
  template <class Fits>
  uint64_t done_by_own_pe(Fits fits) const {
    return total(after_, &SiteVisits::done_since_fault,
                 [&](const SiteVisits& site) { return site.from == failed_.from && fits(site); });
  }
  static bool may_make_up(const SiteVisits& site) {
    return site.has_made_up || site.rewrites < site.done_since_fault;
  }
  bool is_new(const SiteVisits& site) const {
    return done_at(site, before_) == 0 && !is_same_site(site, failed_);
  }
  // As by a backlog, which another site works off.
  bool is_done_elsewhere() const {
    return done_by_own_pe([&](const SiteVisits& site) {
             return site.to == failed_.to && site.traffic == failed_.traffic &&
                    site.effect == failed_.effect && !is_same_site(site, failed_) && may_make_up(site) &&
                    done_at(site, after_) > done_at(site, before_);
           }) != 0;
  }

  const SiteVisits& failed_;
  Failing failing_;
  const Census& before_;
  const Census& after_;
  std::span<const Census> calm_;
  bool is_steady_;
};

Judged judge_pass(const Census& after, const Fault& fault, const Census& before,
                  std::span<const Census> calm) {
  // A call that is refused loses the transfer that it would have made.
  const auto failed = std::find_if(before.sites.begin(), before.sites.end(), [&](const SiteVisits& site) {
    return site.traffic && site.chain == fault.site.chain && site.from == fault.site.from &&
           (fault.site.traffic ? site.traffic == fault.site.traffic && site.to == fault.site.to
                               : site.call == fault.site.call);
  });
  if (failed == before.sites.end() || failed->done == 0) return {Outcome::recovered};
  const Aftermath aftermath(*failed, fault.failing, before, after, calm);
  if (aftermath.is_applied_twice())
    return {Outcome::ignored, "the program passed, although the AMO had been applied and was made again"};
  if (aftermath.has_repeated_other_amo())
    return {Outcome::ignored,
            "the program passed, although with this it made an AMO again that had been applied"};
  if (!aftermath.is_lost()) return {Outcome::recovered};
  return {Outcome::ignored, failed->effect == Effect::reads
                                ? "the program passed, although it never got the data"
                                : "the program passed, although the data never arrived"};
}

}  // namespace

Judged judge(const Trial& trial, const Fault& fault, const Census& before, std::span<const Census> calm) {
  using Kind = protocol::Symptom::Kind;
  const protocol::Course& course = trial.course;
  const auto failure = std::find_if(course.symptoms.begin(), course.symptoms.end(),
                                    [](const protocol::Symptom& symptom) { return !symptom.is_finding(); });
  const auto has = [&](Kind kind) { return failure != course.symptoms.end() && failure->kind == kind; };
  if (!course.census.has_fault) return {Outcome::not_reached};
  if (trial.status == 0) return judge_pass(course.census, fault, before, calm);
  if (trial.status == protocol::hang_status && !has(Kind::exit))
    return {Outcome::hung,
            course.has_lost_patience ? "the job made no more progress" : "the job never ended"};
  if (has(Kind::crash)) return {Outcome::crashed, fmt::format("PE {} {}", raw(failure->pe), failure->text)};
  if (has(Kind::stranded))
    return {Outcome::hung, fmt::format("PE {} waited for a PE that had ended", raw(failure->pe))};
  if (trial.signal != 0)
    return {Outcome::crashed, fmt::format("a PE was killed ({})", strsignal(trial.signal))};
  if (trial.status == protocol::misuse_status && failure == course.symptoms.end() && !course.symptoms.empty())
    return {Outcome::misused, "--check finds " + course.symptoms.front().text};
  return {Outcome::stopped_cleanly};
}

}  // namespace gnisim::command
