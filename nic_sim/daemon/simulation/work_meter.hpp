// Measures how long a simulated job has worked, in all and since it last made progress.
//
// Work is what a host of its own would have spent on the job: its calls and turns as the simulation counts
// them, the CPU time of its computations, and the real time for which it has waited on something real. A jump
// of the clock is no work, and neither is time in a debugger, after Ctrl-Z, or in the queue for a core.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/state/turn_layout.hpp"

namespace gnisim::daemon {

class WorkMeter {
 public:
  enum class Phase : uint8_t {
    in_turns,
    has_threads_outside,
    has_threads_computing,  // Outside, too.
    awaits_user,
  };

  // `on_look` follows each look at the processes, which are left alone while all goes by turns and the clock
  // moves.
  WorkMeter(EventLoop& host_loop, const SimulatedTime& time, uint32_t pes, std::function<Phase()> phase,
            std::function<void()> on_look);

  void add(pid_t process) { cpu_times_[process] = {}; }
  void remove(pid_t process) { cpu_times_.erase(process); }

  void count(Duration work) { total_ += work; }
  void note_progress();
  // What the job has done since its last progress was no sign of a hang.
  void forgive() { at_last_progress_ = total_; }
  Duration total() const { return total_; }
  // Of all its processes. It takes a look at each.
  Duration cpu_time() const;
  Duration idleness() const { return total_ - at_last_progress_; }
  Duration longest_idleness() const { return longest_idleness_; }

  // A debugger holds one of its processes, or all are stopped.
  bool is_frozen() const { return is_frozen_; }
  bool are_all_stopped() const;

 private:
  void look();

  EventLoop& host_loop_;
  const SimulatedTime& time_;
  const Duration period_;
  std::function<Phase()> phase_;
  std::function<void()> on_look_;
  // As the last look has found them, if it was made.
  std::map<pid_t, std::optional<Duration>> cpu_times_;
  int64_t last_stamp_ = 0;
  Duration total_{};
  Duration at_last_progress_{};
  Duration longest_idleness_{};
  bool is_frozen_ = false;
  Timer next_look_;
};

}  // namespace gnisim::daemon
