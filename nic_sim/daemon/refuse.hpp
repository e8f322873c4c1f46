#pragma once

#include <fmt/format.h>

#include "nic_sim/protocol/frame.hpp"

namespace gnisim::daemon {

// The most that the daemon holds open for one process.
inline constexpr uint64_t files_per_pe = 6;
inline constexpr const char* out_of_files =
    "the daemon has too many open files; raise the hard limit with ulimit -Hn";

// Turns the current request down. The text reaches the user, so it names the values.
template <class... Values>
[[noreturn]] void refuse(Code code, fmt::format_string<Values...> text, Values&&... values) {
  throw protocol::Refusal(code, fmt::format(text, std::forward<Values>(values)...));
}

}  // namespace gnisim::daemon
