#include "tools/gnisim/explore/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "nic_sim/faults/values.hpp"
#include "tools/gnisim/explore/signature.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;

// Without --runs there are at least so many, and more of a program that is quick.
constexpr uint64_t least_runs = 50;
constexpr uint64_t most_runs = 1000;
constexpr Duration time_for_more_runs = 20s;

constexpr Duration first_patience = 250ms;
constexpr Duration least_patience = 100ms;
constexpr Duration patience_without_chaos = 20s;
constexpr Duration real_time_limit = 10s;

}  // namespace

bool is_in_real_time(const RunOptions& options) {
  return !options.job.is_simulated.value_or(options.job.protection_domain.empty() ||
                                            (options.job.timing && options.daemon.empty() && options.pes));
}

RunOptions replay_of(const Trial& trial) {
  RunOptions options = trial.options;
  if (trial.course.measures_computation) return options;
  options.job.choices = trial.course.choices;
  options.job.digest = trial.course.digest;
  return options;
}

Search::Search(Trials& trials, Progress& progress, RunOptions options)
    : trials_(trials),
      progress_(progress),
      options_(options),
      given_(std::move(options)),
      first_seed_(options_.job.seed.value_or(std::random_device()())) {
  protocol::JobOptions& job = options_.job;
  job.chaos = job.is_explored = true;
  job.choices = job.digest = job.trace = job.findings = options_.save = "";
  options_.keeps_real_time = false;
  options_.explains_ending = false;
  if (is_in_real_time(options_)) {
    options_.timeout = options_.timeout.value_or(real_time_limit);
  } else if (!job.patience_ns) {
    job.patience_ns = first_patience.count();
  }
}

uint64_t Search::runs_planned() const {
  return given_.runs.value_or(passed_ < least_runs ? least_runs : most_runs);
}

bool Search::has_run(uint64_t run) const {
  if (given_.runs) return run < *given_.runs;
  return run < least_runs ||
         (run < most_runs && Clock::now() < begin_ + time_for_more_runs && !is_in_real_time(options_));
}

RunOptions Search::under_chaos(uint64_t run) const {
  RunOptions options = options_;
  options.job.seed = first_seed_ + run;
  // The files are those of the last run, or of the replay of a failure.
  if (run + 1 == given_.runs.value_or(least_runs)) {
    options.job.trace = given_.job.trace;
    options.job.findings = given_.job.findings;
  }
  return options;
}

Duration Search::patience_after_passes() const {
  return std::chrono::ceil<std::chrono::milliseconds>(least_patience +
                                                      4 * longest_idleness_.value_or(Duration{}));
}

void Search::learn_from(const Trial& trial) {
  options_.job.is_hasty |= !trial.course.is_exact;
  if (trial.status != 0) return;
  longest_idleness_ =
      std::max(longest_idleness_.value_or(Duration{}), Duration(trial.course.longest_idleness_ns));
  if (is_in_real_time(options_)) {
    if (!given_.timeout) options_.timeout = std::max(*options_.timeout, 5 * trial.time);
  } else if (!given_.job.patience_ns) {
    options_.job.patience_ns = std::max(first_patience, patience_after_passes()).count();
  }
}

bool Search::is_only_slow(const Trial& hung) {
  if (!hung.course.has_lost_patience || given_.job.patience_ns) return false;
  if (!longest_idleness_) {
    progress_.show("a run has made no progress for a while; trying one without chaos", 0, 1);
    RunOptions calm = under_chaos(passed_);
    calm.job.chaos = false;
    calm.job.patience_ns = patience_without_chaos.count();
    calm.job.outwaits_computation = true;
    if (const auto trial = trials_.run_alone(calm)) learn_from(*trial);
  }
  return trials_.interruption() != 0 || options_.job.patience_ns > hung.options.job.patience_ns;
}

std::optional<Trial> Search::next_failure() {
  for (;;) {
    const uint64_t first = passed_;
    std::optional<Trial> failed = trials_.find(
        {[&](size_t index) {
           progress_.show(fmt::format("run {} of {}", passed_ + 1, runs_planned()), passed_, runs_planned());
           return has_run(first + index) ? std::optional(under_chaos(first + index)) : std::nullopt;
         },
         [&](const Trial& trial, size_t /*index*/) {
           learn_from(trial);
           passed_ += trial.status == 0 ? 1 : 0;
           return trial.status != 0;
         }});
    if (!failed) return std::nullopt;
    if (is_only_slow(*failed)) continue;
    protocol::JobOptions& job = failed->options.job;
    job.trace = job.findings = "";

    RunOptions again = replay_of(*failed);
    again.job.trace = given_.job.trace;
    again.job.findings = given_.job.findings;
    again.explains_ending = true;
    const std::optional<Trial> replay = trials_.run_alone(again);
    job.is_hasty = options_.job.is_hasty;
    is_confirmed_ = replay && Signature(*failed).is_shown_by(*replay);
    has_diverged_ = replay && replay->course.has_diverged;
    // Each of the many runs that shrink a hang lasts as long as the patience.
    if (failed->course.has_lost_patience && !given_.job.patience_ns)
      job.patience_ns = patience_after_passes().count();
    if (is_confirmed_) failed->output = replay->output;
    if (is_confirmed_ || !replay || trials_.width() == 1) return failed;
    progress_.clear();
    say("seed {} has failed beside other runs, but not alone, as where runs share a file; going on with one "
        "at a time",
        *job.seed);
    trials_.narrow();
  }
}

}  // namespace gnisim::command
