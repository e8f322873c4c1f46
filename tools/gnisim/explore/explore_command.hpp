// gnisim explore: tries seeds until the program fails, then saves a scenario that repeats the failure.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int explore(const Words& words);

}  // namespace gnisim::command
