// Learning that a process has unmapped memory, also from inside free(). The process opens a userfaultfd, and
// whoever holds that names the mappings to watch. No page is ever protected: the only events are unmappings,
// and the call that caused one returns only when it has been read.
//
// Where the system forbids that, a channel takes its place, on which the process announces what it knows of.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::unmap_events {

// For the calling process. Empty where the system forbids it, as containers often do.
UniqueFd open();

// False for a mapping that cannot be watched: before Linux 6.7, that of a file.
bool watch(int events, uint64_t start, uint64_t end);

struct Event {
  uint64_t start;
  uint64_t end;
};

// The process's end, and the one that serves as `events`. Throws std::system_error.
std::pair<UniqueFd, UniqueFd> open_channel();
// Returns when the event has been taken, or nobody can take it. It does not allocate, as allocators unmap.
void announce(int channel, Event event);

// Lets the call go on that caused the next event. Never waits.
std::optional<Event> take(int events);
// Whether the process has closed its end of a channel, which then stays readable.
bool has_ended(int events);

// True from the moment at which watched memory is unmapped until the call that did it goes on. The event may
// not be readable yet.
bool is_under_way(int events);

}  // namespace gnisim::unmap_events
