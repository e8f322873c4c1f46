// The elements and operations of accumulates and reductions.
#pragma once

#include "errors.hpp"
#include "ugni/conduit/combiners.hpp"

namespace gnisim::bgml {

// Both end the job for what does not exist.
size_t element_bytes(const char* call, const BGML_Dt& type);
// Null for BGML_NOOP.
Combiner find_combiner(const char* call, const BGML_Dt& type, const BGML_Op& op);

}  // namespace gnisim::bgml
