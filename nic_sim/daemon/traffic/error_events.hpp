// What follows from a failed transfer besides its completion: error events, and the kill.
#pragma once

#include <optional>

#include "nic_sim/daemon/traffic/job_traffic.hpp"

namespace gnisim::daemon {

void report_error(JobTraffic& traffic, const Transfer& failed);

void subscribe(Process& process, const protocol::Subscribe& terms);
std::optional<protocol::ErrorEvent> fetch_error(Process& process, uint64_t subscription);

}  // namespace gnisim::daemon
