// The posting thread's driver of the engine, compiled once for all but the shortest paths.
#pragma once

#include "ugni/entry.hpp"

namespace gnisim::ugni {

// Carries the transaction out, or gives false if the daemon must, as it does for a program under --check. It
// sets `remote_overrun` if the target's queue has lost the remote event, and never clears it.
bool drive(Port& port, const Transaction& transaction, const uint64_t* offsets, bool& remote_overrun);

}  // namespace gnisim::ugni
