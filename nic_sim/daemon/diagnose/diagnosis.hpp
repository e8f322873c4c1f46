// Finds out who waits on what, with nothing armed beforehand. It watches the PEs for a moment and stops each
// of their threads, so it belongs in a process of its own.
#pragma once

#include <string>

#include "nic_sim/daemon/diagnose/status_report.hpp"

namespace gnisim::daemon {

// The status report, with each PE's "threads", each job's "notes", and the "outsiders" that have not joined.
observe::Json diagnose(const Machine& machine, const std::string& daemon_name, const StatusQuery& query);

}  // namespace gnisim::daemon
