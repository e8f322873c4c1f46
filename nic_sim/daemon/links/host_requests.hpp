// Answers the requests of other hosts. A job on one host sends some of them to itself.
#pragma once

#include "nic_sim/daemon/world.hpp"

namespace gnisim::daemon {

// `job` is null before the job has started. A refusal is thrown.
void serve_host_request(World& world, const std::shared_ptr<Job>& job, HostId from, uint16_t kind,
                        std::string_view body, const Respond& respond);

// Passes a request of the control socket to the hosts that must answer it. False if this one can alone.
bool relay(World& world, const protocol::Relayed& request, const Respond& respond);

}  // namespace gnisim::daemon
