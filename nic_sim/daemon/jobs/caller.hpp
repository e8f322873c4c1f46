// Who has made a request on the control socket.
#pragma once

#include <memory>
#include <optional>

#include "nic_sim/daemon/jobs/job.hpp"

namespace gnisim::daemon {

struct Caller {
  // Both refuse a caller that has none.
  Process& attached() const {
    if (!process) refuse(Code::invalid_state, "this connection is not attached to a job");
    return *process;
  }
  Job& own_job() const {
    if (!job) refuse(Code::invalid_state, "this connection is not attached to a job");
    return *job;
  }

  // It is 0 for a process that the daemon cannot see, and for a caller on another host.
  pid_t pid = 0;
  // These two are a process's, on this host or another.
  std::shared_ptr<Job> job;
  Pe pe = no_pe;
  std::shared_ptr<Process> process;
  // The launch that a command holds open.
  std::optional<LaunchId> launch;
};

}  // namespace gnisim::daemon
