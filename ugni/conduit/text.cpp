#include "ugni/conduit/text.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>

namespace gnisim::conduit {

std::string text_of_list(const char* format, va_list values) {
  char* text = nullptr;
  const int length = vasprintf(&text, format, values);
  if (length < 0) throw std::bad_alloc();
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return {text, static_cast<size_t>(length)};
}

std::string text_of(const char* format, ...) {
  va_list values;
  va_start(values, format);
  std::string text = text_of_list(format, values);
  va_end(values);
  return text;
}

}  // namespace gnisim::conduit
