// The compiler drivers. As on a Cray they add the SDK and MPI unasked; only what is used gets linked.
#pragma once

#include "tools/gnisim/failure.hpp"
#include "tools/gnisim/sdk/sdk.hpp"

namespace gnisim::command {

int compile(Language language, const Words& words);

// For build systems: "[--fortran] COMPILER ARGUMENTS" runs with -fsanitize=rma, and with nothing else added.
int instrument(const Words& words);

}  // namespace gnisim::command
