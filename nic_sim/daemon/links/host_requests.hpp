// Answers the requests of the job's hosts, this one among them, once the job has started.
#pragma once

#include <string_view>

#include "nic_sim/daemon/links/linked_job.hpp"

namespace gnisim::daemon {

// A refusal is thrown.
void serve_host_request(LinkedJob& linked, HostId from, uint16_t kind, std::string_view body,
                        const Respond& respond);

}  // namespace gnisim::daemon
