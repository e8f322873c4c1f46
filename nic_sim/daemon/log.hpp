// The daemon's log, on standard error. It keeps spdlog's headers out of the files that only write lines.
#pragma once

#include <fmt/format.h>

#include <string>

#include "nic_sim/protocol/log_level.hpp"

namespace gnisim::daemon {

// The lines of a standing daemon have the time of day, and by default tell of the jobs that come and go.
void start_log(bool is_standing);
void set_log_level(protocol::LogLevel level);
bool is_logged(protocol::LogLevel level);
void log_line(protocol::LogLevel level, const std::string& line);

template <class... Values>
void log(protocol::LogLevel level, fmt::format_string<Values...> text, Values&&... values) {
  if (is_logged(level)) log_line(level, fmt::format(text, std::forward<Values>(values)...));
}
using protocol::LogLevel;

[[noreturn]] void abort_for_bug(const char* condition, const char* file, int line);

}  // namespace gnisim::daemon
