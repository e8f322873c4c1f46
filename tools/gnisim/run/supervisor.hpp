// Starts a job's processes and watches them: passes signals on, and ends them all when one fails.
//
// One thread runs an Asio loop over the launcher's signals, the daemon's pipe, the PEs' output and four
// timers. Several of those often tell of one cause, as when a PE aborts and then exits. So each handler first
// takes what the daemon has said, then the signals, and only then acts on a timer. The first reason to end
// the job decides its status. Once the last process has ended, the daemon judges the run, and the loop goes
// on only until the output is written.
#pragma once

#include "nic_sim/protocol/client.hpp"
#include "tools/gnisim/run/plan.hpp"

namespace gnisim::command {

// On `daemon_pipe` the daemon announces notices, a deadlock, or the status with which the job must end.
Verdict supervise(const Plan& plan, const protocol::LaunchOpened& opened, protocol::Client& daemon,
                  UniqueFd daemon_pipe);

}  // namespace gnisim::command
