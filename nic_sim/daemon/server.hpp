// The daemon's one thread: the control socket, timers and signals, and between them the scheduler.
#pragma once

#include <functional>
#include <string>

#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/protocol/messages.hpp"

namespace gnisim::daemon {

struct ServerSettings {
  std::string name;
  protocol::JobOptions defaults;
  // If not, the daemon ends with its last launch.
  bool standing = false;
  // Then this parent brings its first.
  pid_t starter = 0;
};

// Serves on a listening socket until it is stopped. PEs that still run then end by their lifelines.
void serve(UniqueFd listener, const ServerSettings& settings, const std::function<void()>& before_hanging_up);

}  // namespace gnisim::daemon
