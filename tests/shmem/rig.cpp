#include "tests/shmem/rig.hpp"

namespace test {

Rig::Rig() {
  int provided = 0;
  OK(shmem_init_thread(SHMEM_THREAD_SINGLE, &provided));
  CHECK(provided == SHMEM_THREAD_MULTIPLE);
  me = shmem_my_pe();
  pes = shmem_n_pes();
  next = (me + 1) % pes;
  previous = (me + pes - 1) % pes;
  heap = static_cast<long*>(shmem_calloc(words, sizeof *heap));
}

}  // namespace test
