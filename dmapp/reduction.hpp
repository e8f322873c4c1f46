// The arithmetic of reductions.
#pragma once

#include <dmapp.h>

#include <cstddef>

namespace gnisim::dmapp {

// Combines `count` elements of `from` into `into`.
using Combiner = void (*)(std::byte* into, const std::byte* from, size_t count);

// Gives the size of one element, or 0 for a value that is not a dmapp_c_type_t.
size_t element_bytes(uint32_t type);
// Gives null if the type does not take the operation.
Combiner find_combiner(uint32_t type, uint32_t op);

}  // namespace gnisim::dmapp
