// The daemon's main loop: the control socket, signals and links on Boost.Asio, and between them the rings and
// the events that are due. One thread does all of that, so nothing in the daemon needs a lock.
#pragma once

#include <functional>
#include <string>

#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/protocol/messages.hpp"

namespace gnisim::daemon {

struct ServerSettings {
  std::string name;
  std::string socket_path;
  protocol::JobOptions defaults;
  // A daemon that is not standing ends with its last launch.
  bool standing = false;
  // The parent that brings such a daemon its first launch.
  pid_t starter = 0;
};

// Serves on a listening socket until it is stopped. PEs that still run then end by their lifelines.
void serve(UniqueFd listener, const ServerSettings& settings, const std::function<void()>& before_hanging_up);

}  // namespace gnisim::daemon
