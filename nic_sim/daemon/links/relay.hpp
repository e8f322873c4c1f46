// The requests of the control socket that one host cannot answer alone in a job that spans hosts. They are
// taken here before the server's own handlers see them, which so know nothing of other hosts.
#pragma once

#include <string_view>

#include "nic_sim/daemon/links/linked_job.hpp"

namespace gnisim::daemon {

// False if the request is left to this host. What is in `sent` goes along with the response.
bool relay(LinkedJob& linked, Caller& caller, uint16_t number, std::string_view body, protocol::Fds& sent,
           const Respond& respond);

}  // namespace gnisim::daemon
