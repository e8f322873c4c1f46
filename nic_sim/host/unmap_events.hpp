// Learning that a process has unmapped memory, also from inside free(). The process opens a userfaultfd, and
// whoever holds that names the mappings to watch. No page is ever protected: the only events are unmappings,
// and the call that caused one returns only when it has been read.
#pragma once

#include <cstdint>
#include <optional>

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

// Never waits.
std::optional<Event> take(int events);

// True from the moment at which watched memory is unmapped until the call that did it goes on. The event may
// not be readable yet.
bool is_under_way(int events);

}  // namespace gnisim::unmap_events
