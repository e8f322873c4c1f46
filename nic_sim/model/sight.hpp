// What the checker is told of a process and of a runtime's calls.
#pragma once

#include <cstdint>

namespace gnisim {

// How many of a process's loads and stores the checker sees.
enum class Sight : uint8_t { none, partial, full };
constexpr Sight last_of(Sight /*any*/) { return Sight::full; }

// The values are those of gnisim.h.
enum CallFlag : uint32_t {
  call_blocking = 1 << 0,
  call_not_atomic = 1 << 1,
  call_internal = 1 << 2,
  call_unfenced = 1 << 3,
  call_signal = 1 << 4,
  call_after_writes = 1 << 5,
  call_own_buffer = 1 << 6,
  call_accumulate = 1 << 7,
};

// As gnisim_collective_t has it.
struct CollectiveCall {
  uint64_t group = 0;
  int32_t first = 0;
  int32_t stride = 0;
  uint32_t count = 0;
  uint64_t work = 0;
  bool may_repeat = false;
};

}  // namespace gnisim
