// The launcher that SHMEM's scripts call.
#pragma once

#include "tools/gnisim/programs.hpp"

namespace gnisim::command {

// It is gnisim run, and also takes the flags that such scripts pass most.
int oshrun(const Words& words);

}  // namespace gnisim::command
