// Proves that a polling loop cannot end by itself, when the daemon suspects a deadlock.
//
// A loop that counts its tries may yet give up. But if the program comes back to a call with the same
// registers, stack and memory, and has asked nothing of the kernel or a clock in between, only another PE can
// get it out. The proof changes nothing that the program or the simulation can see.
//
// Our calls move counters of their own, which lie in malloc's heap among the program's, so the proof leaves
// out what is stored within a call. Its last few stores may still count. The proof therefore asks only that
// two rounds change memory alike, which a count never does.
#pragma once

#include "nic_sim/state/turn_layout.hpp"

namespace gnisim::port {

// For the holder of the turn, as it enters a call. `caller` may be null, if that call is the program's own.
void look_at_loop(Seat& seat, uint32_t suspicion, const void* caller);
// What has been stored since the thread entered its call was our own doing.
void leave_out_own_stores();
// The thread has done what no endless loop does, or the suspicion is over.
void drop_loop_proof();

}  // namespace gnisim::port
