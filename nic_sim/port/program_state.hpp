// Hashes of the program's state, without gnisim's own, as it is during a call of ours. They allocate nothing,
// since that would change it.
#pragma once

#include <cstdint>
#include <optional>

namespace gnisim::port {

// Call this first.
void find_own_modules();
bool is_in_own_module(const void* address);

struct Caller {
  // The address to which the program's call returns.
  uint64_t place;
  // Of that, the registers that outlast the call, and the stack above it.
  uint64_t print;
};
std::optional<Caller> find_caller();

// Each part is a sum over words, so the difference of two prints depends only on the words that have changed.
struct MemoryPrint {
  uint64_t malloc_heap = 0;
  uint64_t rest = 0;
};
// Of all else that the program can write. It gives nothing if that is too much to read.
std::optional<MemoryPrint> print_of_memory();

}  // namespace gnisim::port
