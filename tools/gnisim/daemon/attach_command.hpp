// gnisim attach: gdb on a PE of a running job.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int attach(const Words& words);

}  // namespace gnisim::command
