// A thread's side of --check: it tells the checker of its synchronisation, through the descriptor ring.
//
// The checker must hear of a release before the acquire that it leads to. In a simulated run it does, since a
// ring is read when its thread's turn ends. In real time a thread waits until its release has been read, or
// at a barrier the last to arrive does so for all.
#pragma once

#include <string_view>

#include "nic_sim/model/note.h"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {

// For a process that has just attached.
void join_checker(Port& port);
void leave_checker_to_parent();

// Both do nothing without instrumentation.
void flush_accesses();
void watch_accesses(Address start, uint64_t bytes, bool is_exposed);

// Numbers the calling thread within its process.
uint32_t thread_number();

[[gnu::cold]] void send_note(int kind, uint64_t subject, uint64_t amount, int flags);

// Does nothing without --check. It has no destructor, so a wait may call it.
inline void note(gnisim_note_kind kind, uint64_t subject, uint64_t amount = 0, int flags = 0) {
  if (const Port* port = Port::if_open(); port != nullptr && port->is_checking()) [[unlikely]]
    without_cancel([=] { send_note(kind, subject, amount, flags); });
}

// Names an object or a channel of the job.
template <class... Parts>
uint64_t name_for(std::string_view family, Parts... parts) {
  uint64_t name = Dice(0).about(family).bits();
  ((name = gnisim_mix(name, static_cast<uint64_t>(parts))), ...);
  return name;
}

}  // namespace gnisim::port
