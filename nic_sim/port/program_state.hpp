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

// Of all else that the program can write, or nothing if that is too much to read. It is a sum over the words,
// so the difference of two prints depends only on the words that have changed.
std::optional<uint64_t> print_of_memory();

}  // namespace gnisim::port
