// gnisim fault: changes the rules of a running job or daemon.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int fault(const Words& words);

}  // namespace gnisim::command
