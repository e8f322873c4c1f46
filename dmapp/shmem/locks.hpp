// Locks, as queues of Mellor-Crummey and Scott: first come, first served, and each PE waits on its own
// memory. The whole state lies in the first 4 bytes of the lock on each PE, since Fortran's has no more. One
// PE's copy also names the queue's tail. The threads of a PE take turns before they queue.
#pragma once

namespace gnisim::shmem {

void set_lock(const char* call, void* lock);
// Gives 0 if it has taken the lock.
int test_lock(const char* call, void* lock);
void clear_lock(const char* call, void* lock);

}  // namespace gnisim::shmem
