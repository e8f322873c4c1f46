// gnisim report: a page that shows a trace, and needs nothing else.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int report(const Words& words);

}  // namespace gnisim::command
