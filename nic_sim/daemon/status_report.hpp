#pragma once

#include "nic_sim/daemon/machine.hpp"

namespace gnisim::daemon {

// The JSON that `gnisim status` shows.
std::string status_report(const Machine& machine, const std::string& daemon_name);

}  // namespace gnisim::daemon
