// gnisim top: a daemon's traffic as it goes. The PEs count for themselves, so they keep their speed.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int top(const Words& words);

}  // namespace gnisim::command
