// Explaining a refusal, and keeping exceptions inside the library.
#pragma once

#include <dmapp.h>

#include <cstring>
#include <exception>
#include <type_traits>

namespace gnisim::dmapp {

// Returns `code`. Under --explain it writes one line with the values; with DMAPP_ABORT_ON_ERROR it then
// aborts.
[[gnu::cold, gnu::format(printf, 3, 4)]] dmapp_return_t reject(const char* call, dmapp_return_t code,
                                                               const char* format, ...);

// The same for an access outside its segment, which --check reports, as it does every ALIGNMENT_ERROR.
[[gnu::cold, gnu::format(printf, 2, 3)]] dmapp_return_t reject_bounds(const char* call, const char* format,
                                                                      ...);

// The same for a failure that the user always hears of.
[[gnu::cold, gnu::format(printf, 3, 4)]] dmapp_return_t complain(const char* call, dmapp_return_t code,
                                                                 const char* format, ...);

[[gnu::cold]] dmapp_return_t reject_null(const char* call, const char* parameter);
[[gnu::cold]] dmapp_return_t reject_uninitialized(const char* call);
// For a call of uGNI that failed.
[[gnu::cold]] dmapp_return_t reject_ugni(const char* call, gni_return_t result);

// What a fault rule has the call give, or DMAPP_RC_SUCCESS.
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

// The value of an enum parameter, where C programs pass any int.
template <class Enum>
uint32_t number_of(const Enum& value) {
  uint32_t number = 0;
  std::memcpy(&number, &value, sizeof number);
  return number;
}

}  // namespace gnisim::dmapp

// These return from the calling entry point.
#define GNISIM_MAY_REFUSE() \
  if (const dmapp_return_t code = gnisim::dmapp::refusal(__func__); code != DMAPP_RC_SUCCESS) return code
#define GNISIM_REQUIRE(pointer) \
  if ((pointer) == nullptr) return gnisim::dmapp::reject_null(__func__, #pointer)
