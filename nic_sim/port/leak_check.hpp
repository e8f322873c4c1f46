// Valgrind looks for pointers in all memory when a process ends. That would take many seconds, and much
// memory, for the untouched gigabytes of gnisim's mappings.
#pragma once

namespace gnisim::port {

// For the very end, since the program must not touch those pages afterwards.
void hide_untouched_memory_from_valgrind();

}  // namespace gnisim::port
