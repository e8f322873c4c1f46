// What the daemon knows of its jobs without stopping anyone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nic_sim/daemon/jobs/machine.hpp"
#include "nic_sim/observe/json.hpp"

namespace gnisim::daemon {

struct StatusQuery {
  // It is empty for all launches.
  std::optional<LaunchId> only;
  // PEs that wait in groups, and that this daemon cannot see.
  std::vector<protocol::Presence> others;
};

observe::Json status_report(const Machine& machine, const std::string& daemon_name, const StatusQuery& query);

}  // namespace gnisim::daemon
