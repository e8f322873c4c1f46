#pragma once

#include "nic_sim/protocol/job_messages.hpp"

namespace gnisim::port {

// Has the daemon take this process's stack before a fault or an abort ends it, unless the program handles
// those.
void show_crashes();
// The process is about to exit.
// A process that ends the whole job has a reason.
void tell_of_exit(int status, const char* reason = "", protocol::FailureCause cause = {});

}  // namespace gnisim::port
