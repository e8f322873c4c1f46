#pragma once

#include "nic_sim/daemon/machine.hpp"
#include "nic_sim/observe/json.hpp"

namespace gnisim::daemon {

// What the daemon knows without stopping anyone: of all its jobs, or of one launch's.
observe::Json status_report(const Machine& machine, const std::string& daemon_name,
                            std::optional<LaunchId> only = {});

}  // namespace gnisim::daemon
