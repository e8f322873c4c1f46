// How much the daemon writes to its log. Each level adds to the one before it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gnisim::protocol {

enum class LogLevel : uint8_t {
  warning,
  info,   // Jobs that start and end.
  debug,  // A job's events, and each stage of the transfers that the daemon drives.
  trace,  // Each request, and each step of a transfer.
};
constexpr LogLevel last_of(LogLevel /*any*/) { return LogLevel::trace; }
inline constexpr std::array<std::string_view, 4> log_level_names = {"warning", "info", "debug", "trace"};

}  // namespace gnisim::protocol
