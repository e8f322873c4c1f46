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

// How many times longer a hold must be for a PE to get a core meanwhile, from 1 to 6.
int crowding_at(double load_per_core);
// At this host's load of the last minute.
int host_crowding();
// From 1 to 20, by the other threads that want a core at this moment. The average is slow to show those.
int crowding_now(int own_threads);

}  // namespace gnisim
