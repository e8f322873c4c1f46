// Proves that a polling loop cannot end by itself, when the daemon suspects a deadlock.
//
// A loop that counts its tries may yet give up. But if the program comes back to a call with the same
// registers, stack and memory, and has asked nothing of the kernel or a clock in between, only another PE can
// get it out. The proof changes nothing that the program or the simulation can see.
//
// Our calls move counters of their own, which lie in malloc's heap among the program's. After many tries the
// proof leaves out what is stored there within a call. Its last few stores may still count, so it then asks
// only that two rounds change that heap alike, which a count never does.
#pragma once

#include "nic_sim/state/turn_layout.hpp"

namespace gnisim::port {

// For the holder of the turn, as it enters a call. `caller` may be null, if that call is the program's own.
void look_at_loop(Seat& seat, uint32_t suspicion, const void* caller);
// What has been stored since the thread entered its call was our own doing.
void leave_out_own_stores();
// What is stored from now on is not, although the call may go on.
void note_program_runs();
// The thread has done what no endless loop does, or the suspicion is over.
void drop_loop_proof();

}  // namespace gnisim::port
