// The event loop that follows the host's monotonic clock. The server sleeps until next_time(), and calls
// run_due().
#pragma once

#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/host/clock.hpp"

namespace gnisim::daemon {

class HostLoop : public EventLoop {
 public:
  ModelTime now() const override { return ModelTime(Clock::now().time_since_epoch()); }
  static Clock::time_point host_time(ModelTime time) { return Clock::time_point(time.time_since_epoch()); }

  // Runs some of the events that are due, so that sockets get their turn too. False if none was due.
  bool run_due();
  // Runs the next event's herald, if that event comes within `soon`.
  void herald_next(Duration soon);
};

}  // namespace gnisim::daemon
