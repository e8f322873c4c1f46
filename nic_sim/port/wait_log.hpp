// Tells the daemon of each wait of a thread, for a trace or a summary. In any other run these do nothing.
//
// None has a destructor or throws, so a wait may call them.
#pragma once

#include "nic_sim/port/port.hpp"

namespace gnisim::port {

// A spin has no call, but the instruction at which it was met. Polls that came before are over.
void log_wait_begin(WaitKind kind, const void* instruction = nullptr);
// The wait that is open, if any, has polled memory.
void log_watching();
// With `last`, that PE has ended the wait, if it has come since the wait began.
void log_wait_end(const LastArrival* last = nullptr);
void log_arrival(LastArrival& last);
// These enclose what a poll that has found nothing does to let time pass. Such polls in a row are one wait.
void log_poll_begin();
void log_poll_end();
void log_exit();

// The thread has done something else than poll.
inline void log_end_of_polls() {
  if (this_thread.has_open_polls) [[unlikely]]
    log_wait_end();
}

}  // namespace gnisim::port
