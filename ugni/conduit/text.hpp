// The runtimes' messages. They are made with printf, since the libraries that load into a program stay light.
#pragma once

#include <cstdarg>
#include <string>

namespace gnisim::conduit {

[[gnu::cold, gnu::format(printf, 1, 0)]] std::string text_of_list(const char* format, va_list values);
[[gnu::cold, gnu::format(printf, 1, 2)]] std::string text_of(const char* format, ...);

}  // namespace gnisim::conduit
