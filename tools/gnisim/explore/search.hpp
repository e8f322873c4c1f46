// Tries seeds of chaos until a run fails.
//
// A simulated run is hung when it has worked for too long without progress. How long is too long is learnt
// from the runs that pass. If none has, a run without chaos tells whether the program is only slow.
#pragma once

#include <optional>

#include "tools/gnisim/explore/progress.hpp"
#include "tools/gnisim/explore/trials.hpp"

namespace gnisim::command {

class Search {
 public:
  Search(Trials& trials, Progress& progress, RunOptions options);

  // Gives a failure that has also come with no other run beside it, or at least has the output of such a run.
  std::optional<Trial> next_failure();
  uint64_t runs_passed() const { return passed_; }
  uint64_t runs_planned() const;
  uint64_t first_seed() const { return first_seed_; }
  // Whether a replay has brought the failure back.
  bool is_confirmed() const { return is_confirmed_; }
  // Whether that replay has taken other steps.
  bool has_diverged() const { return has_diverged_; }

 private:
  RunOptions under_chaos(uint64_t run) const;
  bool has_run(uint64_t run) const;
  void learn_from(const Trial& trial);
  Duration patience_after_passes() const;
  bool is_only_slow(const Trial& hung);

  Trials& trials_;
  Progress& progress_;
  RunOptions options_;
  const RunOptions given_;
  const uint64_t first_seed_;
  const Clock::time_point begin_ = Clock::now();
  uint64_t passed_ = 0;
  // Of the runs that have passed.
  std::optional<Duration> longest_idleness_;
  bool is_confirmed_ = false;
  bool has_diverged_ = false;
};

// The options with which the trial's run comes again.
RunOptions replay_of(const Trial& trial);
// Whether a run with these options cannot be simulated.
bool is_in_real_time(const RunOptions& options);

}  // namespace gnisim::command
