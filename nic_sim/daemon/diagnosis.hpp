// Finds out who waits on what, with nothing armed beforehand. It watches the PEs for a moment and stops each
// of their threads, so it belongs in a process of its own.
#pragma once

#include "nic_sim/daemon/scheduler.hpp"
#include "nic_sim/observe/json.hpp"

namespace gnisim::daemon {

// The status report, with each PE's "threads", each job's "notes", and the "outsiders" that have not joined.
observe::Json diagnose(const Machine& machine, const Scheduler& scheduler, const std::string& daemon_name,
                       std::optional<LaunchId> only);

}  // namespace gnisim::daemon
