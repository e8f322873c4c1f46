// gnisim adopt GROUP PROCESS [RANK SIZE PROGRAM open|link [RELAYED_FD]], which the library of a program runs
// that no gnisim run has a daemon for. It finds or starts one, and prints the launch and the socket. The rest
// is for a job that spans hosts. With the one word "size", it prints how many ranks the launcher has.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int adopt(const Words& words);

}  // namespace gnisim::command
