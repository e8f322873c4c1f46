#pragma once

namespace gnisim {

// Has the calling thread's timers fire on time, and lets it interrupt threads that spin. It needs no
// privilege.
void ask_for_prompt_wake_ups();

// How many times longer a hold must be on this host for a PE to get a core meanwhile: the last minute's load
// for each core, from 1 to 6.
int host_crowding();

}  // namespace gnisim
