// The file of a listening socket, which outlasts a process that is killed. A signal handler may call these.
#pragma once

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim {

// Held while sockets in the path's folder are made or removed, so that nobody takes a new one for a dead one.
UniqueFd lock_folder_of(const char* path);

// Whether somebody listens there. If not, the file is removed. The caller holds the lock.
bool keep_if_served(const char* path);

// For a listener that is known to be dying: waits a moment for that.
void remove_once_deserted(const char* path);

}  // namespace gnisim
