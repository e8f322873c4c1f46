// gnisim model: the parameters of --timing.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int print_model(const Words& words);

}  // namespace gnisim::command
