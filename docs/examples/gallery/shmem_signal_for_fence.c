/* A signal tells only of its own call's data.
 * Found by: explore, on 2 PEs. */
#include "shmem_gallery.h"

int main(void) {
  long* words = start();
  static uint64_t ready;
  const long value = 7;
  if (me == 0) {
    shmem_long_put(&words[0], &value, 1, 1); /* named */
    if (MENDED) shmem_fence();
    shmem_long_put_signal(&words[1], &value, 1, &ready, 1, SHMEM_SIGNAL_SET, 1);
  } else {
    shmem_signal_wait_until(&ready, SHMEM_CMP_EQ, 1);
    assert(words[1] == 7 && words[0] == 7);
  }
  return finish();
}
