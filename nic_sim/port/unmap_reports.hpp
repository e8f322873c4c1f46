// Tells the daemon when the program unmaps registered memory through the stand-ins of libgnisim_node.
//
// A userfaultfd sees more, such as an unmapping inside free(). But containers often forbid it, and it reports
// neither shmdt nor what becomes of mappable memory.
#pragma once

#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::port {

// Before the range is registered or cached. The daemon has then heard of any earlier memory there.
void report_unmappings_of(protocol::Range range);
// Returns when the daemon has heard of what other threads have unmapped so far.
void await_unmap_reports();
// In the child of a fork.
void leave_unmap_reports_to_parent();

}  // namespace gnisim::port
