/* A fence orders the puts to each PE, and completes none, so a third PE can be told too soon.
 * Found by: explore, on 3 PEs. */
#include "shmem_gallery.h"

int main(void) {
  long* words = start();
  if (me == 0) {
    shmem_long_p(&words[0], 7, 1); /* named */
    MENDED ? shmem_quiet() : shmem_fence();
    shmem_long_atomic_set(&words[BLOCK], 1, 2);
  } else if (me == 2) {
    shmem_long_wait_until(&words[BLOCK], SHMEM_CMP_EQ, 1);
    assert(shmem_long_g(&words[0], 1) == 7);
  }
  return finish();
}
