// madvise for static data, the heap and the like, which lie in memfds. The kernel treats shared memory
// differently, so this gives the results that private memory would have.
#pragma once

#include <atomic>

#include "nic_sim/port/executable.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::port {

using Madvise = int (*)(void*, size_t, int);

// From now on, for the mappings of that file within `pages`.
void take_over_advice(const Executable& executable, uint64_t inode, protocol::Range pages);

// While it lives, MADV_DONTNEED zeroes that file's mappings within the range.
class ZeroedOnAdvice {
 public:
  ZeroedOnAdvice(uint64_t inode, protocol::Range range);
  ZeroedOnAdvice(const ZeroedOnAdvice&) = delete;
  ~ZeroedOnAdvice();

  // A list that only grows, so that a reader needs no lock. An entry is free while its inode is 0.
  struct Entry {
    std::atomic<uint64_t> inode, start, end;
    Entry* next;
  };

 private:
  Entry* entry_;
};

// As madvise. All that is not about such memory goes to `next`. It neither locks nor allocates, because
// allocators call it.
int advise(void* start, size_t length, int advice, Madvise next);

// For the child of a fork, once the area is its own: carries out MADV_WIPEONFORK.
void wipe_as_advised(const MemoryArea& area);

}  // namespace gnisim::port
