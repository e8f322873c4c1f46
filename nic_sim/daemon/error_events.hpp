// What follows from a failed transaction besides its completion: error events, and the kill.
#pragma once

#include "nic_sim/daemon/process.hpp"

namespace gnisim::daemon {

void report_error(Process& initiator, const Descriptor& descriptor, Status status);

void subscribe(Process& process, const protocol::Subscribe& terms);
std::optional<protocol::ErrorEvent> fetch_error(Process& process, uint64_t subscription);

}  // namespace gnisim::daemon
