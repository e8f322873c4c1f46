#include "tools/gnisim/explore/reproducer.hpp"

#include <algorithm>

#include "nic_sim/faults/rule.hpp"
#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/observe/words.hpp"
#include "tools/gnisim/sdk/mpi.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;

// Shorter holds seldom matter, so shrinking first tries to do without them.
constexpr Duration long_hold = 2ms;
constexpr Duration firm_hold = 50ms;
constexpr Duration sure_hold_if_idle = 500ms;
constexpr Duration hold_max = 5s;
constexpr Duration repeating_time = 30s;
constexpr uint64_t repeats_wanted = 20;
constexpr uint64_t repeats_min = 5;

Rules disturbances_of(const Trial& trial) {
  Words texts = trial.disturbances;
  texts.resize(std::min(texts.size(), faults::rules_max));
  // Disturbances come in the order in which the host ran the PEs, but one seed should give one answer.
  std::sort(texts.begin(), texts.end());
  Rules rules(texts.size());
  std::transform(texts.begin(), texts.end(), rules.begin(), faults::parse_rule);
  return rules;
}

}  // namespace

RunOptions under_chaos(RunOptions options, uint64_t seed, Duration timeout) {
  options.job.chaos = options.job.is_explored = true;
  options.job.seed = seed;
  options.timeout = timeout;
  return options;
}

Reproducer::Reproducer(RunOptions options, Duration timeout, FailedRun failed)
    : options_(std::move(options)),
      timeout_(timeout),
      failed_(std::move(failed)),
      crowding_(host_crowding()) {}

// MPICH's launcher mixes in the signals with which it ends the other ranks, as they happen to come.
bool Reproducer::is_same_failure(int status) const {
  return status == failed_.trial.status ||
         (status != 0 && !protocol::is_verdict(status) && !protocol::is_verdict(failed_.trial.status) &&
          options_.mpi.value_or(mpi_used_by(options_.program).kind) == MpiKind::mpich);
}

Duration Reproducer::timeout_with(const Rules& rules) const {
  Duration holds{};
  for (const faults::Rule& rule : rules) holds += hold_of(rule);
  const Duration enough = std::chrono::ceil<std::chrono::seconds>(
      std::min(timeout_, 1s + 5 * calm_time_) + std::min<Duration>(holds * time_scale(), 3 * timeout_));
  // A hang shows sooner than the first timeout, now that we know how long a good run takes.
  return failed_.is_hang() && !rules.empty() ? enough : timeout_ + enough;
}

std::optional<Suspects> Reproducer::find_suspects() {
  if (fails_with({}, Pace::free) && fails_with({}, Pace::free) && fails_with({}, Pace::free))
    return Suspects{{}, true};
  const Rules all = disturbances_of(failed_.trial);
  const Rules stretched = with_holds_times(all, 5);
  const auto rules =
      shrink_first_failing({with_holds_from(all, long_hold / time_scale()), all, stretched}, Pace::free);
  if (rules && fails_with(strengthened(*rules, sure_hold()), Pace::lockstep, 2))
    return Suspects{*rules, true};
  if (all.empty()) return std::nullopt;
  // The host's own delay may have added to a short hold.
  const Duration outlasting = std::min<Duration>(firm_hold * crowding_, timeout_ / std::ssize(all));
  const auto others = shrink_first_failing(
      {stretched, strengthened(all, firm_hold), with_holds_at_least(all, outlasting / time_scale())},
      Pace::lockstep);
  if (others) return Suspects{*others, true};
  return rules ? std::optional(Suspects{*rules, false}) : std::nullopt;
}

Recipe Reproducer::make_sure(const Rules& suspects) {
  const Rules rules = shrink_with_sure_holds(suspects);
  const Rules longer = strengthened(rules, sure_hold());
  // Where it matters which PE comes first, it helps to hold the same operation on all. A rule that only put
  // the PEs in order is needless then.
  const Rules on_all_pes = strengthened(shrink_with_sure_holds(for_all_pes(rules)), sure_hold());
  std::array forms = {longer, on_all_pes, strengthened(rules, 4 * sure_hold()), rules};
  // Repeats alone would not show that the order of PEs matters, since the host may happen to start the PEs in
  // one order every time.
  if (on_all_pes.size() < longer.size() ||
      (longer != on_all_pes &&
       !fails_with(with_late_starts(longer, sure_hold() / time_scale()), Pace::lockstep)))
    std::swap(forms[0], forms[1]);
  const Rules* best = nullptr;
  uint64_t best_streak = 0;
  for (auto form = forms.begin(); form != forms.end(); ++form) {
    if (std::find(forms.begin(), form, *form) != form) continue;
    const Repeats repeats = count_repeats(with_rules(*form, Pace::free), Counting::until_one_passes);
    if (repeats.failures == repeats.runs) return {*form, repeats};
    if (best == nullptr || repeats.failures > best_streak)
      std::tie(best, best_streak) = std::pair(&*form, repeats.failures);
  }
  return {*best, count_repeats(with_rules(*best, Pace::free), Counting::all_runs)};
}

Recipe Reproducer::keep_chaos() const {
  return {std::nullopt, count_repeats(under_chaos(options_, failed_.seed, timeout_), Counting::all_runs)};
}

// A hold of this length outlasts the other PEs on a busy host too.
Duration Reproducer::sure_hold() const { return sure_hold_if_idle * crowding_; }

// Rules are in modelled time, which under --timing runs this many times slower than the host's.
int64_t Reproducer::time_scale() const {
  return options_.job.timing ? std::llround(options_.job.time_scale.value_or(1000)) : 1;
}

// Lengthens the shortest hold towards `least`. All holds grow by one factor, so that they keep their order.
Rules Reproducer::strengthened(const Rules& rules, Duration least) const {
  ExactTime shortest = ExactTime::max();
  ExactTime longest(1);
  for (const faults::Rule& rule : rules) {
    const ExactTime hold = hold_of(rule) * time_scale();
    if (hold != ExactTime{})
      std::tie(shortest, longest) = std::pair(std::min(shortest, hold), std::max(longest, hold));
  }
  return with_holds_times(rules, std::max(1.0, std::min(least / shortest, hold_max / longest)));
}

RunOptions Reproducer::with_rules(const Rules& rules, Pace pace) const {
  RunOptions options = options_;
  options.job.chaos = false;
  options.job.is_in_lockstep = pace == Pace::lockstep;
  options.job.seed = failed_.seed;
  options.job.rules.clear();
  for (const std::string& rule : format_rules(rules)) options.job.rules.push_back({rule});
  options.timeout = timeout_with(rules);
  return options;
}

bool Reproducer::fails_with(const Rules& rules, Pace pace, int tries) {
  for (int tried = 0; tried < tries; ++tried) {
    bar_.show(fmt::format("shrinking: {}", observe::counted(rules.size(), "disturbance")), 1,
              std::bit_width(rules.size()));
    const Trial trial = run_trial(with_rules(rules, pace));
    if (is_same_failure(trial.status)) return true;
    if (rules.empty()) calm_time_ = std::max(calm_time_, trial.time);
  }
  return false;
}

std::optional<Rules> Reproducer::shrink_first_failing(std::initializer_list<Rules> candidates, Pace pace) {
  const auto deadline = Clock::now() + shrinking_time;
  // A set of a few rules gets a second try with longer holds, which makes the answer firmer.
  const auto fails = [this, pace](const Rules& some) {
    return fails_with(some, pace) ||
           (some.size() <= 4 && fails_with(strengthened(some, firm_hold * crowding_), pace));
  };
  for (const Rules& rules : candidates) {
    if (!rules.empty() && fails_with(rules, pace, 2)) return shrink(rules, fails, deadline);
  }
  return std::nullopt;
}

// Each part is strengthened by itself, since a long hold beside it would keep a short one from growing.
Rules Reproducer::shrink_with_sure_holds(const Rules& rules) {
  return shrink(
      rules,
      [this](const Rules& some) { return fails_with(strengthened(some, sure_hold()), Pace::lockstep); },
      Clock::now() + shrinking_time);
}

Repeats Reproducer::count_repeats(const RunOptions& options, Counting counting) const {
  // Longer holds must not mean fewer runs.
  const auto deadline = Clock::now() + repeating_time * crowding_;
  Repeats repeats;
  while (repeats.runs < repeats_wanted && (repeats.runs < repeats_min || Clock::now() < deadline)) {
    bar_.show(fmt::format("repeating: {} of {} fail", repeats.failures, repeats.runs), repeats.runs,
              repeats_wanted);
    ++repeats.runs;
    if (is_same_failure(run_trial(options).status)) {
      ++repeats.failures;
    } else if (counting == Counting::until_one_passes) {
      break;
    }
  }
  return repeats;
}

}  // namespace gnisim::command
