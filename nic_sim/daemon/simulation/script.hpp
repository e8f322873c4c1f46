// Records the host's choices in a simulated job and, in a replay, has those of an earlier run to force.
#pragma once

#include "nic_sim/faults/recording.hpp"

namespace gnisim::daemon {

class Script {
 public:
  explicit Script(faults::Recording earlier) : earlier_(std::move(earlier)) {}

  // It ends with the earlier run, or where this one diverges.
  bool is_replaying() const {
    return next() != nullptr || (!is_abandoned_ && steps() < earlier_.digest.steps());
  }
  // Null if no choice is left to force.
  const faults::Choice* next() const {
    return !is_abandoned_ && forced_ < earlier_.choices.size() ? &earlier_.choices[forced_] : nullptr;
  }
  void abandon() { is_abandoned_ = true; }
  bool has_diverged() const { return is_abandoned_; }
  // The longest that the earlier run has gone between two choices.
  Duration longest_gap() const;

  // In a replay it is the next one.
  void note(const faults::Choice& choice);
  // False if the replay has diverged.
  bool note_step(uint64_t print, bool is_progress);
  uint64_t steps() const { return own_.digest.steps(); }
  uint64_t earlier_steps() const { return earlier_.digest.steps(); }

  // What comes after the job's failure or its end is the host's doing.
  void close();
  bool is_closed() const { return is_closed_; }
  // It ends at the last progress, for how long a hung job goes on is the host's doing too.
  const faults::Recording& recording() const { return own_; }
  bool is_whole() const { return own_.choices.size() < faults::choices_max; }

 private:
  struct Mark {
    uint64_t steps = 0;
    uint64_t hash = 0;
    size_t choices = 0;
  };

  faults::Recording earlier_;
  faults::Recording own_;
  size_t forced_ = 0;
  Mark last_progress_;
  bool is_abandoned_ = false;
  bool is_closed_ = false;
};

}  // namespace gnisim::daemon
