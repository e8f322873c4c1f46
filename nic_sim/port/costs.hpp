// What a thread's own doings cost it under --timing. None of these costs anything in another run.
//
// A thread computes within its turn, and pays at its next call, by sleeping for as long.
#pragma once

#include "nic_sim/port/turns.hpp"

namespace gnisim::port {

// The program has made a call, so its computation since the last one counts. If `caller` is given and is our
// own code, it does not.
void count_computation(const void* caller = nullptr, const char* call = nullptr);
// What the thread has done since then was our own work: no computation, and no part of a polling loop.
void skip_own_simulated_work();
inline void skip_own_work() {
  if (is_simulated()) [[unlikely]]
    skip_own_simulated_work();
}

void count_registration(uint64_t bytes);
void count_deregistration(uint64_t bytes);
// For the last PE to arrive.
void count_job_barrier(const LastArrival& own);

}  // namespace gnisim::port
