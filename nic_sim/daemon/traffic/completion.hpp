// Tells an initiator that its transfer has ended.
#pragma once

#include "nic_sim/daemon/traffic/job_traffic.hpp"

namespace gnisim::daemon {

// The links of a chain have one completion, which comes when the last of them ends.
struct Chain {
  // The chain itself counts as one until its last link has been posted.
  uint32_t unfinished = 1;
  Transfer::Result result;
  // The last link's, which says where the entries go.
  Descriptor descriptor;
};

// For a transfer whose source has been released.
void send_local_event(const Transfer& transfer);
// `chain` is null for a transfer that stands alone.
void complete(JobTraffic& traffic, const Transfer& transfer, Chain* chain);

}  // namespace gnisim::daemon
