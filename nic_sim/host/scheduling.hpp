#pragma once

namespace gnisim {

// Has the calling thread's timers fire on time, and lets it interrupt threads that spin. It needs no
// privilege.
void ask_for_prompt_wake_ups();

// The load of the last minute, for each core.
double threads_per_core();

}  // namespace gnisim
