// What every C entry point of libugni needs: explaining a refusal, and keeping exceptions in.
#pragma once

#include <gni_pub.h>

#include <exception>

#include "nic_sim/port/port.hpp"
#include "nic_sim/port/refusal.hpp"

namespace gnisim::ugni {

using port::Port;

// Returns `code`, and under --explain writes one line that names the call and the values.
[[gnu::cold, gnu::format(printf, 3, 4)]] gni_return_t reject(const char* call, gni_return_t code,
                                                             const char* format, ...);

// Rejects a post as reject does, and under --check also reports the misuse.
[[gnu::cold, gnu::format(printf, 4, 5)]] gni_return_t reject_misuse(Misuse misuse, const char* call,
                                                                    gni_return_t code, const char* format,
                                                                    ...);

[[gnu::cold, gnu::noinline]] gni_return_t reject_null(const char* call, const char* parameter);
[[gnu::cold, gnu::noinline]] gni_return_t reject_handle(const char* call, const char* parameter,
                                                        const void* handle);
[[gnu::cold, gnu::noinline]] gni_return_t reject_exception(const char* call, const std::exception& error);

// Catches no more than std::exception, so that a thread's cancellation passes through.
template <class Body>
gni_return_t guarded(const char* call, Body body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return GNI_RC_SUCCESS;
    } else {
      return body();
    }
  } catch (const std::exception& error) {
    return reject_exception(call, error);
  }
}

// There is one NIC to a node.
inline constexpr uint32_t only_device = 0;
gni_return_t reject_device(const char* call, gni_return_t code, uint32_t device);

}  // namespace gnisim::ugni

// An entry point that the library also calls is never inlined, because its return address tells the library's
// calls from the program's.
#define GNISIM_ALSO_CALLED_WITHIN [[gnu::noinline]]

// These macros return from the calling entry point if a rule refuses it, or if the pointer is null.
#define GNISIM_MAY_REFUSE_CALL(call, caller, ...)                               \
  if (gnisim::port::may_be_refused()) [[unlikely]]                              \
    if (const uint32_t code = gnisim::port::refusal(call, caller, __VA_ARGS__)) \
  return static_cast<gni_return_t>(code)
#define GNISIM_MAY_REFUSE_AIMED(...) \
  GNISIM_MAY_REFUSE_CALL(__func__, __builtin_return_address(0), __VA_ARGS__)
#define GNISIM_MAY_REFUSE() GNISIM_MAY_REFUSE_AIMED({})
#define GNISIM_REQUIRE(pointer) \
  if ((pointer) == nullptr) return gnisim::ugni::reject_null(__func__, #pointer)
