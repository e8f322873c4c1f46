#pragma once

namespace gnisim {

// Has the calling thread's timers fire on time, and lets it interrupt threads that spin. It needs no
// privilege.
void ask_for_prompt_wake_ups();

// How many times longer a hold must be for a PE to get a core meanwhile, from 1 to 6.
int crowding_at(double load_per_core);
// At this host's load of the last minute.
int host_crowding();

}  // namespace gnisim
