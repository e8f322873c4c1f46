// Watches the thread that holds the turn, for waits that make no call of ours.
//
// A thread that runs without a call is sent a signal now and then, by which it can find that it spins and
// give the turn back. One that is blocked in the kernel, or has run for long, is reported as stalled. A
// thread that a debugger has stopped is not, so the simulation stands still.
#pragma once

#include <functional>
#include <optional>

#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/state/layout.hpp"

namespace gnisim::daemon {

class HolderWatch {
 public:
  struct Holder {
    pid_t process;
    pid_t thread;
    const Seat* seat;
    const Hazard* hazard;
    // It has lost the turn before, and gets only a moment to come back.
    bool is_settling;
  };
  struct Stalled {
    // What the thread has done, as in "blocks in a system call".
    const char* reason;
    bool is_running;
    // What its seat has had all the while.
    int64_t entries_left;
    // The least CPU time that it has used meanwhile.
    Duration computed;
  };

  // The watch goes on after `on_stall`, until it is told to rest. `is_job_stopped` tells Ctrl-Z from a PE
  // that has been stopped alone, and which the others may have to wake.
  HolderWatch(EventLoop& host_loop, bool is_hasty, std::function<void(const Stalled&)> on_stall,
              std::function<bool()> is_job_stopped);

  void watch(const Holder& holder);
  void rest() { holder_.reset(); }
  // Waiting long for a holder only serves to keep a run exact.
  void lose_patience();

 private:
  // A stretch in which the holder has made no call.
  struct Stall {
    int64_t entries_left = 0;
    ModelTime since;
    // By the kernel's ticks, and by the thread's own account.
    std::optional<Duration> first_cpu_time;
    std::optional<Duration> first_sampled_cpu_time;
    Duration computed{};
    std::optional<uint32_t> samples_at_last_signal;
  };

  void look();
  bool is_patient() const { return (is_patient_ && !holder_->is_settling) || holder_->seat->is_exiting; }
  // Each gives the reason to take the turn away, or null.
  const char* examine_running(const ProcessStatus& status);
  const char* examine_resting(const ProcessStatus& status, Duration stalled) const;

  EventLoop& host_loop_;
  Duration computing_patience_;
  std::function<void(const Stalled&)> on_stall_;
  std::function<bool()> is_job_stopped_;
  std::optional<Holder> holder_;
  Stall stall_;
  ModelTime last_stall_;
  bool is_patient_ = true;
  Timer next_look_;
};

}  // namespace gnisim::daemon
