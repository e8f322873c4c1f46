// The event loop whose clock jumps from one event to the next, so that nothing depends on the host's speed.
#pragma once

#include <algorithm>

#include "nic_sim/daemon/time/event_loop.hpp"

namespace gnisim::daemon {

class SimulatedLoop : public EventLoop {
 public:
  explicit SimulatedLoop(ModelTime start = {}) : now_(start) {}

  ModelTime now() const override { return now_; }
  // The events that it passes run late, at the next step.
  void skip_to(ModelTime time) { now_ = std::max(now_, time); }

  // Runs the next event, at its time. False if there is none by `limit`.
  bool step(ModelTime limit = end_of_time) {
    if (next_time() == end_of_time || next_time() > limit) return false;
    now_ = std::max(now_, next_time());
    run_next();
    return true;
  }
  void run_until(ModelTime time) {
    while (step(time)) continue;
    now_ = std::max(now_, time);
  }
  void run_for(Duration span) { run_until(now_ + span); }

 private:
  ModelTime now_;
};

}  // namespace gnisim::daemon
