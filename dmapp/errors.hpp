// These functions explain to the user why a call fails, and keep exceptions inside the library.
#pragma once

#include <dmapp.h>

#include <cstring>
#include <exception>
#include <type_traits>

#include "ugni/conduit/entry.hpp"
#include "ugni/conduit/transport.hpp"

namespace gnisim::dmapp {

using namespace conduit;

// Returns `code`. Under --explain it writes one line with the values; with DMAPP_ABORT_ON_ERROR it then
// aborts.
[[gnu::cold, gnu::format(printf, 3, 4)]] dmapp_return_t reject(const char* call, dmapp_return_t code,
                                                               const char* format, ...);

// Rejects an access outside its segment. --check reports that too, as it does every ALIGNMENT_ERROR.
[[gnu::cold, gnu::format(printf, 2, 3)]] dmapp_return_t reject_bounds(const char* call, const char* format,
                                                                      ...);

// Rejects a call with a line that is written even without --explain.
[[gnu::cold, gnu::format(printf, 3, 4)]] dmapp_return_t reject_loudly(const char* call, dmapp_return_t code,
                                                                      const char* format, ...);

[[gnu::cold]] dmapp_return_t reject_null(const char* call, const char* parameter);
[[gnu::cold]] dmapp_return_t reject_uninitialized(const char* call);
// Rejects a call because a call of uGNI has failed, and translates uGNI's code.
[[gnu::cold]] dmapp_return_t reject_ugni(const char* call, gni_return_t result);

// Gives the code with which a fault rule refuses the call, or DMAPP_RC_SUCCESS if none does.
[[gnu::cold]] dmapp_return_t refusal(const char* call, dmapp_pe_t pe = -1, uint64_t bytes = 0);

// Catches no more than std::exception, so that a thread's cancellation passes through.
template <class Body>
[[gnu::always_inline]] inline dmapp_return_t guarded(const char* call, Body body) {
  try {
    return body();
  } catch (const std::exception& error) {
    return reject(call, DMAPP_RC_RESOURCE_ERROR, "%s", error.what());
  }
}

// Takes the result of the counter's posts, which have completed.
inline dmapp_return_t take_result(CompletionCounter& counter) {
  return counter.take_failure() ? DMAPP_RC_TRANSACTION_ERROR : DMAPP_RC_SUCCESS;
}

}  // namespace gnisim::dmapp

// These macros return from the calling entry point if a rule refuses it, or if the pointer is null.
#define GNISIM_MAY_REFUSE() \
  if (const dmapp_return_t code = gnisim::dmapp::refusal(__func__); code != DMAPP_RC_SUCCESS) return code
#define GNISIM_REQUIRE(pointer) \
  if ((pointer) == nullptr) return gnisim::dmapp::reject_null(__func__, #pointer)
