// Turns a run that has failed under chaos into one that fails the same way under a few rules.
//
// The daemon has recorded each disturbance of that run as a rule. In simulated time those rules alone give
// the very same run, and whether it fails without some of them needs asking only once. Leaving one out shifts
// all that comes later, so many may remain that only put the PEs in their places. Then other ways to the same
// failure are tried.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tools/gnisim/explore/shrink.hpp"
#include "tools/gnisim/explore/signature.hpp"

namespace gnisim::command {

class Reduction {
 public:
  struct Reduced {
    Rules rules;
    Trial trial;
  };
  using OnBetter = std::function<void(const Reduced&)>;

  // `failed` has run under chaos. Each better result is told at once.
  Reduction(Trials& trials, Trial failed, Duration budget, OnBetter on_better);

  // Gives nothing if the failure does not come without chaos.
  std::optional<Reduced> run();
  uint64_t disturbances() const { return count_operations(disturbances_of(failed_)); }
  bool is_out_of_budget() const { return Clock::now() >= end_; }

 private:
  static Rules disturbances_of(const Trial& trial);
  RunOptions with_rules(const Rules& rules, uint64_t seed) const;
  std::optional<size_t> first_failing(uint64_t seed, size_t count,
                                      const std::function<Rules(size_t)>& candidate);
  void reduce(const Trial& trial);
  void try_whole_sites();
  void try_later_seeds();
  bool is_short() const;

  Trials& trials_;
  const Trial failed_;
  const Signature signature_;
  OnBetter on_better_;
  const Clock::time_point end_;
  Clock::time_point deadline_;
  // The user's rules, where they cannot be pinned to operations.
  std::vector<protocol::RuleText> kept_rules_;
  std::optional<Reduced> best_;
};

}  // namespace gnisim::command
