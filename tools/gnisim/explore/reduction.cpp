#include "tools/gnisim/explore/reduction.hpp"

#include <algorithm>
#include <chrono>

namespace gnisim::command {
namespace {

Rules parsed(const Words& texts) {
  Rules rules(texts.size());
  std::transform(texts.begin(), texts.end(), rules.begin(), faults::parse_rule);
  return rules;
}

}  // namespace

Reduction::Reduction(Trials& trials, Trial failed, Duration budget, OnBetter on_better)
    : trials_(trials),
      failed_(std::move(failed)),
      signature_(failed_),
      on_better_(std::move(on_better)),
      end_(Clock::now() + budget),
      deadline_(end_) {}

Rules Reduction::disturbances_of(const Trial& trial) {
  Words texts = trial.course.of_rules;
  texts.insert(texts.end(), trial.course.of_chaos.begin(), trial.course.of_chaos.end());
  return parsed(texts);
}

RunOptions Reduction::with_rules(const Rules& rules, uint64_t seed) const {
  RunOptions options = failed_.options;
  options.job.chaos = false;
  options.job.is_calm = true;
  options.job.seed = seed;
  options.job.rules = kept_rules_;
  for (const faults::Rule& rule : rules) options.job.rules.push_back({faults::format_rule(rule)});
  return options;
}

std::optional<size_t> Reduction::first_failing(uint64_t seed, size_t count,
                                               const std::function<Rules(size_t)>& candidate) {
  size_t last = 0;
  auto trial = trials_.find(
      {[&](size_t index) {
         return index < count ? std::optional(with_rules(candidate(index), seed)) : std::nullopt;
       },
       [&](const Trial& each, size_t index) { return last = index, signature_.is_shown_by(each); },
       deadline_});
  if (!trial) return std::nullopt;
  if (Rules rules = candidate(last); !best_ || count_operations(rules) < count_operations(best_->rules))
    on_better_(best_.emplace(Reduced{std::move(rules), std::move(*trial)}));
  return last;
}

void Reduction::reduce(const Trial& trial) {
  const uint64_t seed = trial.options.job.seed.value_or(0);
  const FirstFailing fails = std::bind_front(&Reduction::first_failing, this, seed);
  const Rules all = kept_rules_.empty() ? disturbances_of(trial) : parsed(trial.course.of_chaos);
  if (all.size() + kept_rules_.size() > faults::rules_max) return;
  if (fails(1, [](size_t /*index*/) { return Rules(); })) return;
  // With all its disturbances the run is nearly always the same, and the slowest, so that is checked last.
  const Rules few = shrink(all, fails);
  if (!best_) fails(1, [&](size_t /*index*/) { return Rules(few); });
}

bool Reduction::is_short() const {
  constexpr uint64_t operations_in_short_story = 2;
  return best_ && count_operations(best_->rules) <= operations_in_short_story;
}

// A race has its window at one site. If all PEs, or one, are slow there each time, one hit will mostly do.
void Reduction::try_whole_sites() {
  constexpr Duration hold = std::chrono::milliseconds(2);
  Rules wide;
  for (const bool is_of_all_pes : {false, true}) {
    for (faults::Rule rule : best_ ? best_->rules : disturbances_of(failed_)) {
      rule.nth = rule.to = faults::NumberSet();
      if (is_of_all_pes) rule.from = faults::NumberSet();
      rule.time = rule.time != Duration{} ? hold : rule.time;
      rule.text.clear();
      if (std::find(wide.begin(), wide.end(), rule) == wide.end()) wide.push_back(std::move(rule));
    }
  }
  for (size_t next = 0; !is_short() && kept_rules_.empty();) {
    const size_t first = next;
    const auto trial = trials_.find(
        {[&](size_t index) {
           return first + index < wide.size()
                      ? std::optional(with_rules({wide[first + index]}, *failed_.options.job.seed))
                      : std::nullopt;
         },
         [&](const Trial& each, size_t /*index*/) { return ++next, signature_.is_shown_by(each); },
         deadline_});
    if (!trial) return;
    reduce(*trial);
  }
}

void Reduction::try_later_seeds() {
  constexpr int failures_max = 8;
  uint64_t seed = failed_.options.job.seed.value_or(0) + 1;
  for (int failures = 0; failures < failures_max && !is_short(); ++failures) {
    const auto trial = trials_.find(
        {[&](size_t index) {
           RunOptions options = failed_.options;
           options.job.seed = seed + index;
           return options;
         },
         [&](const Trial& each, size_t /*index*/) { return signature_.is_shown_by(each); }, deadline_});
    if (!trial) return;
    seed = trial->options.job.seed.value_or(0) + 1;
    reduce(*trial);
  }
}

std::optional<Reduction::Reduced> Reduction::run() {
  const Clock::time_point begin = Clock::now();
  // A first way that is slow to shrink must leave time for others.
  deadline_ = begin + (end_ - begin) / 2;
  reduce(failed_);
  if (!best_ && !failed_.options.job.rules.empty()) {
    kept_rules_ = failed_.options.job.rules;
    reduce(failed_);
  }
  const bool was_cut_short = Clock::now() >= deadline_;
  deadline_ = Clock::now() + (end_ - begin) / 4;
  if (!is_short()) try_whole_sites();
  if (!is_short()) try_later_seeds();
  if (is_short() || !was_cut_short) return best_;
  deadline_ = end_;
  if (best_) {
    shrink(Rules(best_->rules),
           std::bind_front(&Reduction::first_failing, this, best_->trial.options.job.seed.value_or(0)));
  } else {
    kept_rules_.clear();
    reduce(failed_);
  }
  return best_;
}

}  // namespace gnisim::command
