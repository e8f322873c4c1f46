// What the PEs of a job do together outside the network: barriers, and ending the job.
#pragma once

#include "nic_sim/port/port.hpp"

namespace gnisim::port {

struct PeRange {
  uint32_t first = 0;
  uint32_t count = 0;
};

// A node's PEs are consecutive.
PeRange pes_on_node(const Port& port);

// A PE counts once in a barrier, however many processes it has. The first to take its seat has it, until that
// one leaves it or ends.
bool take_barrier_seat(const Port& port);
void leave_barrier_seat(const Port& port);
// Throws protocol::Refusal.
void require_barrier_seat(const Port& port, const char* call);

// For the process that has the seat. If a member has ended without arriving, it gives false in a job that
// keeps going, and else ends the job, naming `call`.
bool barrier(Port& port, bool node_only, const char* call, void (*meanwhile)(void*) = nullptr,
             void* context = nullptr);
// Waits until each other PE has made this call as often, or has ended.
void meet_survivors(Port& port, void (*meanwhile)(void*), void* context);

Board::Ending ending_of(const Port& port, Pe pe);

[[noreturn]] void end_stranded(Port& port, const char* call, Pe awaited);
[[noreturn]] void abort_job(Port& port, int status, const char* reason, protocol::FailureCause cause = {});

}  // namespace gnisim::port
