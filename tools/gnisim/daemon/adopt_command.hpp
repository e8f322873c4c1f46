// gnisim adopt GROUP PROCESS [RANK SIZE PROGRAM open|link [RELAYED_FD]]. The library runs this command in a
// program for which no gnisim run has a daemon. It finds or starts a daemon, and prints the launch and the
// socket. The words in brackets are for a job that spans hosts. With the one word "size", it prints how many
// ranks the launcher has.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int adopt(const Words& words);

}  // namespace gnisim::command
