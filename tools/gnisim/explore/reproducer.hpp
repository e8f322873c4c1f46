// Turns a run that failed under chaos into a few rules that make it fail every time. The daemon has recorded
// each disturbance of that run as a rule that hits one operation. find_suspects replays those rules without
// chaos, and shrinks them to the few that the failure needs. make_sure then lengthens their holds until they
// outlast the host's own delays, tries some forms of them, and counts how often the best form fails.
#pragma once

#include <optional>

#include "tools/gnisim/explore/progress_bar.hpp"
#include "tools/gnisim/explore/shrink.hpp"
#include "tools/gnisim/explore/trial.hpp"

namespace gnisim::command {

inline constexpr Duration shrinking_time = std::chrono::seconds(90);

struct FailedRun {
  uint64_t seed = 0;
  Trial trial;

  bool is_hang() const { return trial.status == protocol::hang_status; }
};

struct Repeats {
  uint64_t runs = 0;
  uint64_t failures = 0;
};

struct Recipe {
  // Without rules, the recipe is the chaos and the seed of the failed run.
  std::optional<Rules> rules;
  Repeats repeats;
};

struct Suspects {
  Rules rules;
  // Rules that are not confirmed may have made the run fail only by luck.
  bool is_confirmed = false;
};

RunOptions under_chaos(RunOptions options, uint64_t seed, Duration timeout);

class Reproducer {
 public:
  // `timeout` is that of a run under chaos.
  Reproducer(RunOptions options, Duration timeout, FailedRun failed);

  const FailedRun& failed() const { return failed_; }
  bool is_same_failure(int status) const;
  Duration timeout_with(const Rules& rules) const;

  // Gives nothing if the failure does not come back without chaos.
  std::optional<Suspects> find_suspects();
  // Looks for a form of the rules that fails every time.
  Recipe make_sure(const Rules& suspects);
  Recipe keep_chaos() const;

 private:
  // A rule also sends posts that it does not hit through the daemon, and that alone can make a program fail,
  // though not every time. In lockstep such posts are not late.
  enum class Pace : uint8_t { free, lockstep };
  enum class Counting : uint8_t { all_runs, until_one_passes };

  Duration sure_hold() const;
  int64_t time_scale() const;
  Rules strengthened(const Rules& rules, Duration least) const;
  RunOptions with_rules(const Rules& rules, Pace pace) const;
  bool fails_with(const Rules& rules, Pace pace, int tries = 1);
  std::optional<Rules> shrink_first_failing(std::initializer_list<Rules> candidates, Pace pace);
  Rules shrink_with_sure_holds(const Rules& rules);
  Repeats count_repeats(const RunOptions& options, Counting counting) const;

  RunOptions options_;
  Duration timeout_;
  FailedRun failed_;
  int crowding_;
  // How long a run takes when nothing disturbs it.
  Duration calm_time_{};
  ProgressBar bar_;
};

}  // namespace gnisim::command
