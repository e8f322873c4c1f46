// Which node each PE of a job gets.
#pragma once

#include <set>
#include <vector>

#include "nic_sim/daemon/jobs/settings.hpp"

namespace gnisim::daemon {

struct Placement {
  std::vector<NicAddress> node_of_pe;
  std::vector<uint32_t> command_sizes;
};

uint64_t count_pes(const std::vector<protocol::CommandShape>& commands);

// Takes free nodes among those that the request allows, or refuses. Each PE in `node_starts` begins a node,
// however many the last one has.
Placement place(const Router& router, const Settings& settings, const protocol::OpenLaunch& request,
                const std::vector<protocol::CommandShape>& commands, const std::set<Pe>& node_starts);

}  // namespace gnisim::daemon
