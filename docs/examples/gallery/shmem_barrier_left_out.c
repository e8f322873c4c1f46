/* One PE leaves a barrier out, and waits in another collective.
 * Found by: a deadlock, on 3 PEs. */
#include "shmem_gallery.h"

int main(void) {
  long* words = start();
  if (me != 0 || MENDED) shmem_barrier_all();                       /* named */
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &words[1], &words[0], 1); /* named */
  return finish();
}
