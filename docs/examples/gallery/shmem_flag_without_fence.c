/* A blocking put has not landed when it returns, so a flag can pass it.
 * Found by: explore, on 2 PEs. */
#include "shmem_gallery.h"

int main(void) {
  long* words = start();
  if (me == 0) {
    shmem_long_p(&words[0], 7, 1); /* named */
    if (MENDED) shmem_fence();
    shmem_long_atomic_set(&words[BLOCK], 1, 1);
  } else {
    shmem_long_wait_until(&words[BLOCK], SHMEM_CMP_EQ, 1);
    assert(words[0] == 7);
  }
  return finish();
}
