#include "errors.hpp"

#include <array>
#include <cstring>
#include <new>

namespace gnisim::gaspi {
namespace {

struct CodeText {
  const char* name;
  const char* meaning;
};

// From GASPI_ERROR on.
constexpr auto code_texts = std::to_array<CodeText>({
    {"GASPI_ERROR", "general error"},
    {"GASPI_SUCCESS", "success"},
    {"GASPI_TIMEOUT", "timeout"},
    {"GASPI_ERR_EMFILE", "too many open files"},
    {"GASPI_ERR_ENV", "the environment is not as needed"},
    {"GASPI_ERR_SN_PORT", "the port cannot be used"},
    {"GASPI_ERR_CONFIG", "invalid configuration"},
    {"GASPI_ERR_NOINIT", "GASPI is not running"},
    {"GASPI_ERR_INITED", "GASPI runs already"},
    {"GASPI_ERR_NULLPTR", "a pointer is NULL"},
    {"GASPI_ERR_INV_SEGSIZE", "invalid segment size"},
    {"GASPI_ERR_INV_SEG", "invalid segment"},
    {"GASPI_ERR_INV_GROUP", "invalid group"},
    {"GASPI_ERR_INV_RANK", "invalid rank"},
    {"GASPI_ERR_INV_QUEUE", "invalid queue"},
    {"GASPI_ERR_INV_LOC_OFF", "invalid local offset"},
    {"GASPI_ERR_INV_REM_OFF", "invalid remote offset"},
    {"GASPI_ERR_INV_COMMSIZE", "invalid size of a transfer"},
    {"GASPI_ERR_INV_NOTIF_VAL", "invalid notification value"},
    {"GASPI_ERR_INV_NOTIF_ID", "invalid notification id"},
    {"GASPI_ERR_INV_NUM", "invalid count"},
    {"GASPI_ERR_INV_SIZE", "invalid size"},
    {"GASPI_ERR_MANY_SEG", "too many segments"},
    {"GASPI_ERR_MANY_GRP", "too many groups"},
    {"GASPI_QUEUE_FULL", "the queue is full"},
    {"GASPI_ERR_UNALIGN_OFF", "the offset is not aligned"},
    {"GASPI_ERR_ACTIVE_COLL", "another collective is under way"},
    {"GASPI_ERR_DEVICE", "the NIC has refused"},
    {"GASPI_ERR_SN", "a peer cannot be set up"},
    {"GASPI_ERR_MEMALLOC", "out of memory"},
});

CodeText text_for(const gaspi_return_t& code) {
  const uint32_t index = number_of(code) + 1;
  return index < code_texts.size() ? code_texts[index] : CodeText{"", "not a GASPI return code"};
}

}  // namespace

void reject(gaspi_return_t code, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const std::string cause = text_of_list(format, values);
  va_end(values);
  throw Rejection(code, cause);
}

gaspi_return_t explain(const char* call, gaspi_return_t code, const char* cause) {
  if (code == GASPI_ERR_INV_LOC_OFF || code == GASPI_ERR_INV_REM_OFF || code == GASPI_ERR_INV_COMMSIZE)
    gnisim_report("bounds", cause, nullptr);
  if (code == GASPI_ERR_UNALIGN_OFF) gnisim_report("alignment", cause, nullptr);
  if (gnisim_explaining() != 0) gnisim_say(text_of("%s: %s: %s", call, text_for(code).name, cause).c_str());
  return code;
}

gaspi_return_t explain(const char* call, const std::exception& error) {
  if (const auto* rejection = dynamic_cast<const Rejection*>(&error))
    return explain(call, rejection->code, error.what());
  return explain(
      call, dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? GASPI_ERR_MEMALLOC : GASPI_ERR_DEVICE,
      error.what());
}

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

GNISIM_ROUTINE(gaspi_string_t, gaspi_error_str, (gaspi_return_t code)) {
  return const_cast<char*>(text_for(code).meaning);
}

GNISIM_GASPI(print_error, (gaspi_return_t code, gaspi_string_t* text)) {
  return guarded(GNISIM_CALL, [&] {
    gaspi_string_t& copy = *require_pointer(text, "text");
    copy = strdup(text_for(code).meaning);
    if (copy == nullptr) throw std::bad_alloc();
  });
}
