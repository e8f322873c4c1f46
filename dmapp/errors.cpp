#include "errors.hpp"

#include <gnisim.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace gnisim::dmapp {
namespace {

constexpr std::array<const char*, 12> code_names = {
    "DMAPP_RC_SUCCESS",           "DMAPP_RC_INVALID_PARAM",  "DMAPP_RC_ALIGNMENT_ERROR",
    "DMAPP_RC_TRANSACTION_ERROR", "DMAPP_RC_RESOURCE_ERROR", "DMAPP_RC_PERMISSION_ERROR",
    "DMAPP_RC_NO_SPACE",          "DMAPP_RC_NOT_DONE",       "DMAPP_RC_NOT_SUPPORTED",
    "DMAPP_RC_NOT_FOUND",         "DMAPP_RC_BUSY",           "DMAPP_RC_NOT_USED"};

// NOT_DONE, BUSY and NOT_FOUND never abort, because programs act on them in their normal course.
bool aborts_on(dmapp_return_t code) {
  const char* setting = std::getenv("DMAPP_ABORT_ON_ERROR");
  const bool is_error = code != DMAPP_RC_NOT_DONE && code != DMAPP_RC_BUSY && code != DMAPP_RC_NOT_FOUND;
  return is_error && setting != nullptr && *setting != '\0' && std::strcmp(setting, "0") != 0;
}

enum class Report : uint8_t { plain, loud, out_of_bounds };

void report(Report kind, const char* call, dmapp_return_t code, const char* format, va_list values) {
  const bool is_said = kind == Report::loud || aborts_on(code) || gnisim_explaining() != 0;
  const bool is_finding =
      (kind == Report::out_of_bounds || code == DMAPP_RC_ALIGNMENT_ERROR) && gnisim_checking() != 0;
  if (!is_said && !is_finding) return;
  std::array<char, 768> line{};
  const auto used =
      static_cast<size_t>(snprintf(line.data(), line.size(), "%s: %s: ", call, code_names[code]));
  vsnprintf(&line[used], line.size() - used, format, values);
  if (is_finding) gnisim_report(kind == Report::out_of_bounds ? "bounds" : "alignment", &line[used], nullptr);
  if (is_said) gnisim_say(line.data());
  if (aborts_on(code)) std::abort();
}

}  // namespace

dmapp_return_t reject(const char* call, dmapp_return_t code, const char* format, ...) {
  va_list values;
  va_start(values, format);
  report(Report::plain, call, code, format, values);
  va_end(values);
  return code;
}

dmapp_return_t reject_loudly(const char* call, dmapp_return_t code, const char* format, ...) {
  va_list values;
  va_start(values, format);
  report(Report::loud, call, code, format, values);
  va_end(values);
  return code;
}

dmapp_return_t reject_bounds(const char* call, const char* format, ...) {
  va_list values;
  va_start(values, format);
  report(Report::out_of_bounds, call, DMAPP_RC_INVALID_PARAM, format, values);
  va_end(values);
  return DMAPP_RC_INVALID_PARAM;
}

dmapp_return_t refusal(const char* call, dmapp_pe_t pe, uint64_t bytes) {
  const auto code = static_cast<dmapp_return_t>(gnisim_refusal(call, pe, bytes));
  return code != DMAPP_RC_SUCCESS && aborts_on(code) ? reject(call, code, "a rule refuses the call") : code;
}

dmapp_return_t reject_null(const char* call, const char* parameter) {
  return reject(call, DMAPP_RC_INVALID_PARAM, "%s is NULL", parameter);
}

dmapp_return_t reject_uninitialized(const char* call) {
  return reject(call, DMAPP_RC_INVALID_PARAM, "DMAPP is not running; call dmapp_init first");
}

dmapp_return_t reject_ugni(const char* call, gni_return_t result) {
  dmapp_return_t code = DMAPP_RC_RESOURCE_ERROR;
  if (result == GNI_RC_INVALID_PARAM || result == GNI_RC_PERMISSION_ERROR) code = DMAPP_RC_INVALID_PARAM;
  if (result == GNI_RC_ALIGNMENT_ERROR) code = DMAPP_RC_ALIGNMENT_ERROR;
  return reject(call, code, "uGNI gave %s", gni_err_str[result]);
}

}  // namespace gnisim::dmapp

void dmapp_explain_error(dmapp_return_t code, const char** text) {
  using namespace gnisim::dmapp;
  if (text != nullptr)
    *text = number_of(code) < code_names.size() ? code_names[number_of(code)] : "not a DMAPP return code";
}
