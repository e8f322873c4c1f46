// Watches the thread that holds the turn, for waits that make no call of ours.
//
// A thread that runs without a call is sent a signal now and then, by which it can find that it spins and
// give the turn back. One that is blocked in the kernel, or has run for long, loses the turn. A thread that a
// debugger has stopped keeps it, so the simulation stands still.
#pragma once

#include <functional>
#include <optional>

#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/state/turn_layout.hpp"

namespace gnisim::daemon {

class HolderWatch {
 public:
  struct Holder {
    pid_t process;
    pid_t thread;
    const Seat* seat;
  };
  // It gets what the thread has done, as in "blocks in a system call".
  using TakeAway = std::function<void(const char* reason)>;

  // `is_job_stopped` tells Ctrl-Z from a PE that has been stopped alone, and which the others may have to
  // wake.
  HolderWatch(EventLoop& host_loop, const SimulatedTime& time, TakeAway take_away,
              std::function<bool()> is_job_stopped)
      : host_loop_(host_loop),
        time_(time),
        take_away_(std::move(take_away)),
        is_job_stopped_(std::move(is_job_stopped)) {}

  void watch(const Holder& holder);
  void rest() { holder_.reset(); }
  // Waiting long for a holder only serves to keep a run exact.
  void lose_patience() { is_patient_ = false; }

 private:
  // A stretch in which the holder has made no call.
  struct Stall {
    int64_t stamp = 0;
    ModelTime since;
    std::optional<Duration> first_cpu_time;
    std::optional<uint32_t> samples_at_last_signal;
  };

  void look();
  // Gives the reason to take the turn away, or null.
  const char* examine(Duration stalled);
  const char* examine_blocked(Duration stalled) const;

  EventLoop& host_loop_;
  const SimulatedTime& time_;
  TakeAway take_away_;
  std::function<bool()> is_job_stopped_;
  std::optional<Holder> holder_;
  Stall stall_;
  ModelTime last_stall_;
  bool is_patient_ = true;
  Timer next_look_;
};

}  // namespace gnisim::daemon
