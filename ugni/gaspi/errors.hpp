// How a routine fails. Whatever finds the fault throws a Rejection, and the entry point gives its code.
#pragma once

#include <PGASPI.h>

#include <stdexcept>

#include "ugni/conduit/entry.hpp"
#include "ugni/conduit/text.hpp"

namespace gnisim::gaspi {

using namespace conduit;

struct Rejection : std::runtime_error {
  Rejection(gaspi_return_t its_code, const std::string& cause) : std::runtime_error(cause), code(its_code) {}

  gaspi_return_t code;
};

[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] void reject(gaspi_return_t code, const char* format, ...);

// Gives the code. Under --explain it writes one line with the cause, and --check reports an access that lies
// outside its segment or is not aligned.
[[gnu::cold]] gaspi_return_t explain(const char* call, gaspi_return_t code, const char* cause);
[[gnu::cold]] gaspi_return_t explain(const char* call, const std::exception& error);

template <class Value>
[[gnu::always_inline]] inline Value* require_pointer(Value* pointer, const char* parameter) {
  if (pointer == nullptr) [[unlikely]]
    reject(GASPI_ERR_NULLPTR, "%s is NULL", parameter);
  return pointer;
}

// Runs the body of an entry point. It catches no more than std::exception, so that a thread's cancellation
// passes through.
template <class Body>
[[gnu::always_inline]] inline gaspi_return_t guarded(const char* call, Body body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return GASPI_SUCCESS;
    } else {
      return body();
    }
  } catch (const std::exception& error) {
    return explain(call, error);
  }
}

// The body of a routine that only gives a value.
template <class Output, class Value>
gaspi_return_t give(const char* call, Output* output, Value value) {
  return guarded(call, [&] { *require_pointer(output, "the output") = static_cast<Output>(value); });
}

}  // namespace gnisim::gaspi

#define GNISIM_GASPI(name, parameters) GNISIM_ROUTINE(gaspi_return_t, gaspi_##name, parameters)
