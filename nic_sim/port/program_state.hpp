// Hashes of the program's state, without gnisim's own, as it is during a call of ours. They allocate nothing,
// since that would change it.
#pragma once

#include <cstdint>
#include <optional>

namespace gnisim::port {

// Call this first.
void find_own_modules();
bool is_in_own_module(const void* address);

// Of the place of the call, the registers that outlast it, and the stack above it.
std::optional<uint64_t> print_of_caller();

enum class MallocHeap : uint8_t { counts, is_left_out };
// Of all else that the program can write. It gives nothing if that is too much to read.
std::optional<uint64_t> print_of_memory(MallocHeap heap);

}  // namespace gnisim::port
