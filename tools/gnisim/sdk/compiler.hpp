// The compiler drivers. As on a Cray they add the SDK and MPI unasked; only what is used gets linked.
#pragma once

#include "tools/gnisim/failure.hpp"
#include "tools/gnisim/sdk/sdk.hpp"

namespace gnisim::command {

int compile(Language language, const Words& words);

}  // namespace gnisim::command
