// Keeps Valgrind and AddressSanitizer informed of what other processes do to this one's memory. Without those
// tools, these do nothing.
#pragma once

#include <cstddef>

namespace gnisim::memory_tools {

bool is_under_valgrind();

// Another process may write these bytes at any time.
void mark_defined(const void* start, size_t bytes);

// The program must not touch these bytes, until they are allowed again.
void forbid(const void* start, size_t bytes);
void allow(const void* start, size_t bytes);
// A block of a heap. The word behind it is a gap, and a block that has ended is forbidden.
void begin_block(const void* start, size_t bytes);
void end_block(const void* start, size_t bytes);
// Has AddressSanitizer check a buffer of the program that we copy without the C library.
void check_access(const void* start, size_t bytes, bool writes);

// Calls nest. For handing the system bytes that the program may rightly have left undefined, such as padding.
void pause_reports();
void resume_reports();

}  // namespace gnisim::memory_tools
