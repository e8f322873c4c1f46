#pragma once

#include <functional>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/model/types.hpp"

namespace gnisim::daemon {

// Runs work later, on the daemon's one thread, and never early.
using Timers = std::function<void(Duration delay, std::function<void()> work)>;

// Converts between the host's time and the time since `origin` on the program's clocks.
struct ProgramClock {
  Clock::time_point origin;
  double scale = 1;

  ExactTime exact(Clock::time_point host) const { return ExactTime(host - origin) / scale; }
  Duration read(Clock::time_point host) const { return std::chrono::floor<Duration>(exact(host)); }
  Duration now() const { return read(Clock::now()); }

  // Capped at decades, which a clock can add.
  Duration stretched(ExactTime time) const {
    return std::chrono::ceil<Duration>(std::min(time * scale, ExactTime(0x1p61)));
  }
  Clock::time_point host(ExactTime time) const { return origin + stretched(time); }
};

}  // namespace gnisim::daemon
