// The command gnisim sweep.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int sweep(const Words& words);

}  // namespace gnisim::command
