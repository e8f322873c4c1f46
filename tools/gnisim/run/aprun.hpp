// Cray's launcher, on top of gnisim run. Its options fit no parsing library: -cc is one, and -n1 is two
// words.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int aprun(const Words& words);

}  // namespace gnisim::command
