// Joins a process to its job's simulation, and lends its turns to the preloaded stand-ins for clocks, sleeps
// and MPI.
#pragma once

#include "nic_sim/port/port.hpp"

namespace gnisim::port {

// A job may turn out to run in real time, as across hosts. The stand-ins then step aside.
void join_time_of(Port& port);

// Replaces the standard streams that an MPI's launcher has given this rank with those that it writes them to.
void write_past_launcher(const UniqueFd& output, const UniqueFd& errors);

}  // namespace gnisim::port
