// gnisim env.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int print_login_environment(const Words& words);

}  // namespace gnisim::command
