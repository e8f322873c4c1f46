// madvise for static data that has moved into a memfd. The kernel treats shared memory differently, so this
// gives the results that private memory would have.
#pragma once

#include "nic_sim/port/executable.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::port {

using Madvise = int (*)(void*, size_t, int);

// From now on, for the mappings of that file within `pages`.
void take_over_advice(const Executable& executable, uint64_t inode, protocol::Range pages);

// As madvise. All that is not about static data goes to `next`. It neither locks nor allocates, because
// allocators call it.
int advise(void* start, size_t length, int advice, Madvise next);

// For the child of a fork, once the area is its own: carries out MADV_WIPEONFORK.
void wipe_as_advised(const MemoryArea& area);

}  // namespace gnisim::port
