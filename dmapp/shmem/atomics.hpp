// Atomics. Each is one AMO of the NIC on just its own bytes, whatever the type.
#pragma once

#include <bit>
#include <type_traits>

#include "contexts.hpp"

namespace gnisim::shmem {

// `parameter` is the name of `word`. With `old` it fetches.
[[gnu::always_inline]] inline void post_amo_inline(const Call& call, dmappx_form_t form, void* old,
                                                   const char* parameter, const void* word,
                                                   const dmappx_amo_t& amo, int pe) {
  const Context& context = context_of(call);
  const int target = target_of(call, context, pe);
  const dmappx_transfer_t transfer{
      call.name, context.stream, word, segment_of(call.name, parameter, word, amo.bytes), target, form};
  require_alignment(call.name, parameter, word, amo.bytes);
  require_alignment(call.name, "fetch", old, amo.bytes);
  post_on(call, context, form != DMAPPX_NON_BLOCKING ? GNISIM_CALL_BLOCKING : 0,
          [&] { return dmappx_amo(&transfer, old, &amo); });
}

// The same, for the hundreds of routines that need no copy of their own.
void post_amo(const Call& call, dmappx_form_t form, void* old, const char* parameter, const void* word,
              const dmappx_amo_t& amo, int pe);

template <class T>
dmappx_amo_t amo_of(dmappx_operator_t op, T first, T second = {}) {
  using Bits =
      std::conditional_t<sizeof(T) == 8, uint64_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>>;
  return {op, sizeof(T), std::bit_cast<Bits>(first), std::bit_cast<Bits>(second)};
}

#define GNISIM_LIST(...) __VA_ARGS__

// Defines ROUTINE, which gives the old value, and ROUTINE_nbi, which stores it by the next quiet.
#define GNISIM_FETCHING_AMO(routine, word, parameters, amo)                        \
  template <class T>                                                               \
  T routine(const Call& call, GNISIM_LIST parameters, int pe) {                    \
    T old{};                                                                       \
    post_amo(call, DMAPPX_BLOCKING, &old, #word, word, amo, pe);                   \
    return old;                                                                    \
  }                                                                                \
  template <class T>                                                               \
  void routine##_nbi(const Call& call, T* fetch, GNISIM_LIST parameters, int pe) { \
    require_pointer(call.name, "fetch", fetch);                                    \
    post_amo(call, DMAPPX_NON_BLOCKING, fetch, #word, word, amo, pe);              \
  }

// Defines ROUTINE, which fetches nothing, and the two forms of FETCHING.
#define GNISIM_AMO(routine, fetching, parameters, amo)               \
  template <class T>                                                 \
  void routine(const Call& call, GNISIM_LIST parameters, int pe) {   \
    post_amo(call, DMAPPX_BUFFERED, nullptr, "dest", dest, amo, pe); \
  }                                                                  \
  GNISIM_FETCHING_AMO(fetching, dest, parameters, amo)

GNISIM_AMO(amo_set, amo_swap, (T * dest, T value), amo_of(DMAPPX_SWAP, value))
GNISIM_AMO(amo_inc, amo_fetch_inc, (T * dest), amo_of(DMAPPX_ADD, T{1}))
GNISIM_AMO(amo_add, amo_fetch_add, (T * dest, T value), amo_of(DMAPPX_ADD, value))
GNISIM_AMO(amo_and, amo_fetch_and, (T * dest, T value), amo_of(DMAPPX_AND, value))
GNISIM_AMO(amo_or, amo_fetch_or, (T * dest, T value), amo_of(DMAPPX_OR, value))
GNISIM_AMO(amo_xor, amo_fetch_xor, (T * dest, T value), amo_of(DMAPPX_XOR, value))
GNISIM_FETCHING_AMO(amo_fetch, source, (const T* source), amo_of(DMAPPX_OR, T{}))
GNISIM_FETCHING_AMO(amo_compare_swap, dest, (T * dest, T cond, T value),
                    amo_of(DMAPPX_COMPARE_SWAP, cond, value))

// The commonest gets a copy, in which the checks of its size fold away.
[[gnu::always_inline]] inline long amo_fetch_add(const Call& call, long* dest, long value, int pe) {
  long old = 0;
  post_amo_inline(call, DMAPPX_BLOCKING, &old, "dest", dest, amo_of(DMAPPX_ADD, value), pe);
  return old;
}

}  // namespace gnisim::shmem
