// The status of a job that spans hosts, put together from what each host knows.
#pragma once

#include "nic_sim/daemon/job.hpp"
#include "nic_sim/daemon/links/hosts.hpp"

namespace gnisim::daemon {

// `then` gets the JSON, in which each PE also has its "host".
void gather_status(Hosts& hosts, const std::shared_ptr<Job>& job, protocol::DescribeHost request,
                   std::function<void(const std::string&)> then);

}  // namespace gnisim::daemon
