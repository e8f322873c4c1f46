// The launcher that GPI-2's scripts call.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

// Gives rank 0's verdict alone, as 0 or 1, unless gnisim has one of its own.
int gaspi_run(const Words& words);

}  // namespace gnisim::command
