// What the libraries write to standard error.
#pragma once

#include <cstdarg>
#include <string>

#include "nic_sim/model/types.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::port {

using protocol::own_error_status;

void start_diagnostics(Pe pe, bool explain);

// Whether the user wants refused calls explained.
bool explaining();

// One line, which starts with "gnisim:" and names the PE. It never allocates, so it works in any state.
[[gnu::format(printf, 1, 2)]] void say(const char* format, ...);
// The same for a line that a loop of the program may bring on. Repeats are counted, and told of at the end.
void say_folded(const std::string& line);
void tell_of_repeats();

}  // namespace gnisim::port
