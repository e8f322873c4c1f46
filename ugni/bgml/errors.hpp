// BGML has no error codes, so whatever is wrong ends the job, with a message that names the call.
#pragma once

#include <bgml.h>

#include "ugni/conduit/entry.hpp"
#include "ugni/conduit/text.hpp"

namespace gnisim::bgml {

using namespace conduit;

// For a call that the program has got wrong.
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] void end_job(const char* call, const char* format, ...);
// For what is not the program's fault. It is a CompletionCounter's on_failure too.
[[noreturn, gnu::cold]] void end_job_for_failure(const char* call, const char* cause);
[[noreturn, gnu::cold]] void end_job_for_loss(const char* call, int rank);

// Only a pointer to no bytes may be NULL.
inline void require_pointer(const char* call, const char* parameter, const void* pointer, size_t bytes = 1) {
  if (pointer == nullptr && bytes != 0) end_job(call, "%s is NULL", parameter);
}

// What a program passes may be aligned less than its type says.
template <class Value>
Value read_unaligned(const char* call, const char* parameter, const void* place) {
  require_pointer(call, parameter, place);
  Value value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

}  // namespace gnisim::bgml
