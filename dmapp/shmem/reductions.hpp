// Reductions. Elements are combined in the order of the members, so all get the same bits, in each run.
#pragma once

#include <functional>

#include "collective.hpp"
#include "ugni/conduit/combiners.hpp"

namespace gnisim::shmem {

// `work` is pWrk, of the forms for active sets. Gives 0.
int reduce(const GroupCall& call, conduit::Combiner combine, void* dest, const void* source, size_t count,
           const void* work);

#define GNISIM_REDUCTION(routine, Operator)                                                                \
  template <class T>                                                                                       \
  int routine(const GroupCall& call, T* dest, const T* source, size_t count, const void* work = nullptr) { \
    return reduce(call, conduit::combine<T, Operator>, dest, source, count, work);                         \
  }

GNISIM_REDUCTION(reduce_and, std::bit_and<>)
GNISIM_REDUCTION(reduce_or, std::bit_or<>)
GNISIM_REDUCTION(reduce_xor, std::bit_xor<>)
GNISIM_REDUCTION(reduce_max, conduit::Max)
GNISIM_REDUCTION(reduce_min, conduit::Min)
GNISIM_REDUCTION(reduce_sum, conduit::Sum)
GNISIM_REDUCTION(reduce_prod, conduit::Product)

}  // namespace gnisim::shmem
