// Has the daemon hear of what this process unmaps, once it has registered private memory.
//
// The kernel reports most unmappings through a userfaultfd. The stand-ins of libgnisim_node tell of the rest,
// and of all that they see where the system forbids that call.
#pragma once

namespace gnisim::port {

class Port;

// For a port's first private region. Throws protocol::Refusal.
void start_unmap_reports(Port& port);
// Returns when the daemon knows of what other threads had unmapped through a stand-in by the time of the
// call.
void await_unmap_reports();
// In the child of a fork.
void leave_unmap_reports_to_parent();

}  // namespace gnisim::port
