// Ends this process, with a message, when its daemon or its job has ended. The kernel raises a signal when
// the pipe closes, so it works while the program spins on plain memory, and needs no thread.
#pragma once

#include <string>

#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/state/layout.hpp"

namespace gnisim::port {

// A thread that sleeps checks the lifeline this often.
Duration lifeline_period();

// The same signal brings the daemon's request to let a debugger in.
// `socket_path` is given where no launcher would remove the socket of a killed daemon.
void hold_lifeline(UniqueFd pipe, Pe pe, ProcessPage& page, const std::string& socket_path);
void drop_lifeline();

// For waits, in case the program blocks the signal or has taken it over.
void check_lifeline();

[[noreturn]] void end_without_daemon();
// For a program that has closed them.
[[noreturn]] void end_without_descriptors();

}  // namespace gnisim::port
