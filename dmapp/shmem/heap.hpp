// The symmetric heap is DMAPP's, whose allocator gives all PEs the same addresses for the same calls. This
// adds the barriers, and makes a failure on one PE a failure on all.
#pragma once

#include <cstddef>

namespace gnisim::shmem {

enum class Fill : bool { none, zeros };

void* allocate(const char* call, size_t bytes, size_t alignment = 1, Fill fill = Fill::none);
void* reallocate(const char* call, void* block, size_t bytes);
void release(const char* call, void* block);

}  // namespace gnisim::shmem
