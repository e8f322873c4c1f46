// The types and operations of reductions.
#pragma once

#include <dmapp.h>

#include "ugni/conduit/combiners.hpp"

namespace gnisim::dmapp {

// Gives the size of one element, or 0 for a value that is not a dmapp_c_type_t.
size_t element_bytes(uint32_t type);
// Gives null if the type does not take the operation.
conduit::Combiner find_combiner(uint32_t type, uint32_t op);

}  // namespace gnisim::dmapp
