#include "ugni/entry.hpp"

#include <cstdio>
#include <cstring>

#include "nic_sim/host/modules.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/rendezvous.hpp"
#include "nic_sim/port/static_data.hpp"

const char* gni_err_str[] = {"GNI_RC_SUCCESS",          "GNI_RC_NOT_DONE",        "GNI_RC_INVALID_PARAM",
                             "GNI_RC_ERROR_RESOURCE",   "GNI_RC_TIMEOUT",         "GNI_RC_PERMISSION_ERROR",
                             "GNI_RC_DESCRIPTOR_ERROR", "GNI_RC_ALIGNMENT_ERROR", "GNI_RC_INVALID_STATE",
                             "GNI_RC_NO_MATCH",         "GNI_RC_SIZE_ERROR",      "GNI_RC_TRANSACTION_ERROR",
                             "GNI_RC_ILLEGAL_OP",       "GNI_RC_ERROR_NOMEM"};

namespace gnisim::ugni {
namespace {

static_assert(raw(Code::no_memory) == GNI_RC_ERROR_NOMEM && raw(Code::no_match) == GNI_RC_NO_MATCH);

// With this priority it runs before the program's own constructors, in a static program too.
[[gnu::constructor(101)]] void on_load() {
  port::make_static_data_mappable();
  port::prepare_environment();
}

// A program that has called a runtime knows nothing of the calls of uGNI below that, nor of their codes.
std::string heading_for(const char* call, gni_return_t code) {
  const std::string outermost = outermost_own_call();
  return is_of_runtime(outermost) ? outermost : std::string(call) + ": " + gni_err_str[code];
}

void explain_and_report(std::optional<Misuse> misuse, const char* call, gni_return_t code, const char* format,
                        va_list values) {
  Port* port = Port::if_open();
  const bool is_finding = misuse && port != nullptr && port->is_checking();
  if (!is_finding && !port::explaining()) return;
  std::array<char, 768> text{};
  vsnprintf(text.data(), text.size(), format, values);
  if (port::explaining()) port::say_folded(heading_for(call, code) + ": " + text.data());
  if (is_finding) port->report(*misuse, text.data());
}

}  // namespace

gni_return_t reject(const char* call, gni_return_t code, const char* format, ...) {
  va_list values;
  va_start(values, format);
  explain_and_report({}, call, code, format, values);
  va_end(values);
  return code;
}

gni_return_t reject_misuse(Misuse misuse, const char* call, gni_return_t code, const char* format, ...) {
  va_list values;
  va_start(values, format);
  explain_and_report(misuse, call, code, format, values);
  va_end(values);
  return code;
}

gni_return_t reject_null(const char* call, const char* parameter) {
  return reject(call, GNI_RC_INVALID_PARAM, "%s is NULL", parameter);
}

gni_return_t reject_handle(const char* call, const char* parameter, const void* handle) {
  if (handle == nullptr) return reject_null(call, parameter);
  return reject(call, GNI_RC_INVALID_PARAM, "%s (%p) has been destroyed, or is a handle of another kind",
                parameter, handle);
}

gni_return_t reject_device(const char* call, gni_return_t code, uint32_t device) {
  return reject(call, code, "there is no device %u, only device 0", device);
}

gni_return_t reject_exception(const char* call, const std::exception& error) {
  const auto* refusal = dynamic_cast<const protocol::Refusal*>(&error);
  if (refusal == nullptr) {
    return reject(
        call,
        dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? GNI_RC_ERROR_NOMEM : GNI_RC_ERROR_RESOURCE,
        "%s", error.what());
  }
  const auto code = static_cast<gni_return_t>(std::min(refusal->code, Code::no_memory));
  // NOT_DONE is not explained, because it only tells the caller to poll again.
  return code == GNI_RC_NOT_DONE ? code : reject(call, code, "%s", error.what());
}

}  // namespace gnisim::ugni
