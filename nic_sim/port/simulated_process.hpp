// Joins a process to its job's simulation, and lends its turns to the preloaded stand-ins for clocks, sleeps
// and MPI.
#pragma once

#include "nic_sim/port/port.hpp"

namespace gnisim::port {

void join_simulation(Port& port);

// Replaces the standard streams that an MPI's launcher has given this rank with those that it writes them to.
void write_past_launcher(const UniqueFd& output, const UniqueFd& errors);

}  // namespace gnisim::port
