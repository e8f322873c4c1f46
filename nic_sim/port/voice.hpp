// What the libraries write to standard error. It never allocates, so it works in any state.
#pragma once

#include <cstdarg>

#include "nic_sim/model/types.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::port {

using protocol::own_error_status;

void set_voice(Pe pe, bool explain);

// Whether the user wants refused calls explained.
bool explaining();

// One line, which starts with "gnisim:" and names the PE.
[[gnu::format(printf, 1, 2)]] void say(const char* format, ...);

}  // namespace gnisim::port
