// Reductions. Elements are combined in the order of the members, so all get the same bits, in each run.
#pragma once

#include <functional>
#include <type_traits>

#include "collective.hpp"

namespace gnisim::shmem {

using Combine = void (*)(void* results, const void* operands, size_t count);

// `work` is pWrk, of the forms for active sets. Gives 0.
int reduce(const GroupCall& call, Combine combine, void* dest, const void* source, size_t count,
           const void* work);

struct Max {
  template <class T>
  T operator()(T first, T second) const {
    return second > first ? second : first;
  }
};

struct Min {
  template <class T>
  T operator()(T first, T second) const {
    return second < first ? second : first;
  }
};

// Sums and products of integers wrap round.
template <class Operator>
struct Wrapping {
  template <class T>
  T operator()(T first, T second) const {
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    return static_cast<T>(Operator()(static_cast<Wide>(first), static_cast<Wide>(second)));
  }
};

template <class T, class Operator>
void combine_as(void* results, const void* operands, size_t count) {
  T* into = static_cast<T*>(results);
  for (size_t index = 0; index < count; ++index)
    into[index] = static_cast<T>(Operator()(into[index], static_cast<const T*>(operands)[index]));
}

#define GNISIM_REDUCTION(routine, Operator)                                                                \
  template <class T>                                                                                       \
  int routine(const GroupCall& call, T* dest, const T* source, size_t count, const void* work = nullptr) { \
    return reduce(call, combine_as<T, Operator>, dest, source, count, work);                               \
  }

GNISIM_REDUCTION(reduce_and, std::bit_and<>)
GNISIM_REDUCTION(reduce_or, std::bit_or<>)
GNISIM_REDUCTION(reduce_xor, std::bit_xor<>)
GNISIM_REDUCTION(reduce_max, Max)
GNISIM_REDUCTION(reduce_min, Min)
GNISIM_REDUCTION(reduce_sum, Wrapping<std::plus<>>)
GNISIM_REDUCTION(reduce_prod, Wrapping<std::multiplies<>>)

}  // namespace gnisim::shmem
