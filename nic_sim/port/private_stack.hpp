// Parent and child of a fork share mappable memory until the child has its copy, so neither may run on a
// stack that lies there.
#pragma once

#include <sys/types.h>

namespace gnisim::port {

// Calls the function, which forks, on a stack of its own. Gives what it gives, or -1 if there is no room.
pid_t fork_on_private_stack(pid_t (*fork)());

}  // namespace gnisim::port
