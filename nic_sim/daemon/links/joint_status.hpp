// The status of a job that spans hosts, put together from what each host knows.
#pragma once

#include <functional>
#include <string>

#include "nic_sim/daemon/links/spanning_job.hpp"

namespace gnisim::daemon {

// `then` gets the JSON, in which each PE also has its "host".
void gather_status(const SpanningJob& spanning, protocol::DescribeHost request,
                   std::function<void(const std::string&)> then);

}  // namespace gnisim::daemon
