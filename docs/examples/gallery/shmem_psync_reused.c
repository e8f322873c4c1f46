/* A root can leave a broadcast, and start the next, while the others are still in it.
 * Found by: psync-reused, on 3 PEs. */
#include "shmem_gallery.h"

int main(void) {
  long* words = start();
  static long work[SHMEM_BCAST_SYNC_SIZE];
  shmem_broadcast64(&words[1], &words[0], 1, 0, 0, 0, 3, work); /* named */
  if (MENDED) shmem_barrier_all();
  shmem_broadcast64(&words[2], &words[0], 1, 0, 0, 0, 3, work); /* named */
  return finish();
}
