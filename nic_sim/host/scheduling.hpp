#pragma once

#include <string>

namespace gnisim {

// Has the calling thread's timers fire on time, and lets it interrupt threads that spin. It needs no
// privilege.
void ask_for_prompt_wake_ups();

// The cores that this process may run on, or fewer if the CPU quota of a cgroup pays for fewer. `root` is
// where /proc and /sys are found.
int usable_cores(const std::string& root = "");

// Of the whole host, with the caller.
int runnable_threads();

}  // namespace gnisim
