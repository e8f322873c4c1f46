#pragma once

#include <chrono>
#include <functional>

#include "nic_sim/model/types.hpp"

namespace gnisim::daemon {

using Clock = std::chrono::steady_clock;

// Runs work later, on the daemon's one thread, and never early.
using Timers = std::function<void(Duration delay, std::function<void()> work)>;

}  // namespace gnisim::daemon
