#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::command {

using Words = std::vector<std::string>;

using protocol::own_error_status;
inline constexpr int cannot_run_status = 126;
inline constexpr int not_found_status = 127;
// The number of the signal is added to it.
inline constexpr int signal_status = 128;

// Ends the command with this text and status. Any other exception gives own_error_status.
struct Failure : std::runtime_error {
  explicit Failure(const std::string& text, int its_status = own_error_status)
      : std::runtime_error(text), status(its_status) {}
  int status;
};

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> text, Values&&... values) {
  throw Failure(fmt::format(text, std::forward<Values>(values)...));
}

// Prints one line on standard error, where all of gnisim's own messages go.
template <class... Values>
void say(fmt::format_string<Values...> text, Values&&... values) {
  std::fputs(("gnisim: " + fmt::format(text, std::forward<Values>(values)...) + '\n').c_str(), stderr);
}

}  // namespace gnisim::command
