// A memory fence that one process makes on behalf of others, so that their frequent side of a handshake needs
// none.
#pragma once

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace gnisim {

// Both give false where the system does not allow it.
inline bool accept_remote_fences() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) == 0;
}

// On return, each thread of every process that accepts them has passed a full fence.
inline bool make_remote_fence() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0) == 0;
}

}  // namespace gnisim
