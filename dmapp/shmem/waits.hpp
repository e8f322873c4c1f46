// Waits and tests on the caller's own memory. All are one search, which knows a type by its size and sign.
#pragma once

#include <type_traits>

#include "contexts.hpp"

namespace gnisim::shmem {

struct Watch {
  enum class Goal : uint8_t { all, any, some };

  Goal goal;
  bool is_signed;
  const void* ivars;
  size_t nelems;
  size_t* indices;
  const int* status;
  int cmp;
  const void* values;
  // Else all elements have the same value.
  bool is_vector;
};

// Gives what the routine gives: 0 or 1, an index, or a count of indices.
size_t look(const Call& call, const Watch& watch, bool waits);

// Waits until `holds` gives true. `what` and `pe` are for the report of a hang.
template <class Holds>
void wait_until(const char* call, const char* what, int pe, Holds holds) {
  const auto ask = [](void* own) { return (*static_cast<Holds*>(own))() ? 1 : 0; };
  require_success(call, dmappx_wait_until(call, what, pe, ask, &holds));
}

// `value` is a T, or points to one for each element.
template <class T, class Value>
Watch watch_of(Watch::Goal goal, T* ivars, size_t nelems, size_t* indices, const int* status, int cmp,
               const Value& value) {
  Watch watch{goal,   std::is_signed_v<T>,     ivars, nelems, indices, status, cmp,
              &value, std::is_pointer_v<Value>};
  if constexpr (std::is_pointer_v<Value>) watch.values = value;
  return watch;
}

#define GNISIM_LOOKS(verb, waits)                                                                            \
  template <class T, class Value>                                                                            \
  size_t verb##_all(const Call& call, T* ivars, size_t nelems, const int* status, int cmp, Value value) {    \
    return look(call, watch_of(Watch::Goal::all, ivars, nelems, nullptr, status, cmp, value), waits);        \
  }                                                                                                          \
  template <class T, class Value>                                                                            \
  size_t verb##_any(const Call& call, T* ivars, size_t nelems, const int* status, int cmp, Value value) {    \
    return look(call, watch_of(Watch::Goal::any, ivars, nelems, nullptr, status, cmp, value), waits);        \
  }                                                                                                          \
  template <class T, class Value>                                                                            \
  size_t verb##_some(const Call& call, T* ivars, size_t nelems, size_t* indices, const int* status, int cmp, \
                     Value value) {                                                                          \
    return look(call, watch_of(Watch::Goal::some, ivars, nelems, indices, status, cmp, value), waits);       \
  }                                                                                                          \
  template <class T>                                                                                         \
  size_t verb##_one(const Call& call, T* ivar, int cmp, T value) {                                           \
    return verb##_all(call, ivar, 1, nullptr, cmp, value);                                                   \
  }

GNISIM_LOOKS(wait_for, true)
GNISIM_LOOKS(test_for, false)

template <class T>
void wait_for_change(const Call& call, T* ivar, T value) {
  wait_for_one(call, ivar, SHMEM_CMP_NE, value);
}

}  // namespace gnisim::shmem
