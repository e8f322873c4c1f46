#include "nic_sim/engine/copy_once.hpp"

#include <cstdint>
#include <cstring>

namespace gnisim::engine {
namespace {

template <size_t Bytes>
struct Chunk {
  // An attribute of a typedef is lost in an alias.
  typedef unsigned char Type __attribute__((vector_size(Bytes), aligned(1), may_alias));
};

// Volatile, or the compiler would make a loop of these a call of memcpy.
template <size_t Bytes, size_t Count = 1>
[[gnu::always_inline]] inline void copy_chunks(std::byte*& to, const std::byte*& from) {
  using Type = typename Chunk<Bytes>::Type;
  // All loads come first, or each would wait for a store at the same offset in another page.
  Type chunks[Count];
#pragma GCC unroll 4
  for (size_t index = 0; index < Count; ++index) chunks[index] = reinterpret_cast<const Type*>(from)[index];
#pragma GCC unroll 4
  for (size_t index = 0; index < Count; ++index) reinterpret_cast<volatile Type*>(to)[index] = chunks[index];
  to += Count * Bytes;
  from += Count * Bytes;
}

// Chunks grow until the destination is aligned for the widest, and shrink again at the end.
template <size_t Bytes, size_t Widest>
[[gnu::always_inline]] inline void copy_from_width(std::byte*& to, const std::byte*& from,
                                                   const std::byte* end) {
  const auto left = [&] { return static_cast<size_t>(end - to); };
  if constexpr (Bytes == Widest) {
    for (size_t rounds = left() / (4 * Bytes); rounds != 0; --rounds) copy_chunks<Bytes, 4>(to, from);
    while (left() >= Bytes) copy_chunks<Bytes>(to, from);
  } else {
    if (left() >= Bytes && (reinterpret_cast<uintptr_t>(to) & Bytes) != 0) copy_chunks<Bytes>(to, from);
    if (left() >= 2 * Bytes) copy_from_width<2 * Bytes, Widest>(to, from, end);
    if (left() >= Bytes) copy_chunks<Bytes>(to, from);
  }
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] void copy_with_avx2(std::byte* to, const std::byte* from, size_t bytes) {
  copy_from_width<1, 32>(to, from, to + bytes);
}
#endif

}  // namespace

void copy_once(std::byte* to, const std::byte* from, size_t bytes) {
  // A copy upward would overwrite its own source. Only a process's own buffers can lie like this.
  if (reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) < bytes) [[unlikely]] {
    std::memmove(to, from, bytes);
    return;
  }
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return copy_with_avx2(to, from, bytes);
#endif
  copy_from_width<1, 16>(to, from, to + bytes);
}

void copy_bulk_once(std::byte* to, const std::byte* from, size_t bytes) {
#if defined(__x86_64__)
  // A string instruction fills cache lines without reading them first, but in any order. Some processors
  // take many times as long if the two ranges lie differently in their lines.
  constexpr size_t line = 64;
  constexpr size_t tail = 4096;
  const uintptr_t distance = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
  if (distance % line == 0 && distance >= bytes && -distance >= bytes) {
    const size_t head = -reinterpret_cast<uintptr_t>(to) % line;
    copy_once(to, from, head);
    to += head;
    from += head;
    size_t words = (bytes - head - tail) / line * (line / sizeof(uint64_t));
    bytes -= head + words * sizeof(uint64_t);
    asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
  }
#endif
  copy_once(to, from, bytes);
}

}  // namespace gnisim::engine
