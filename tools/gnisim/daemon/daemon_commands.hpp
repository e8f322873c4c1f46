// gnisim daemon, status and stop.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int run_daemon(const Words& words);
int status(const Words& words);
int stop(const Words& words);

}  // namespace gnisim::command
