/* The owner moves on after a barrier, while a peer's get has yet to read.
 * Found by: explore, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t seen[BLOCK];
  if (job.pe == 0) dmapp_get_nbi(seen, words, heap, 1, BLOCK, DMAPP_QW); /* named */
  if (MENDED) dmapp_gsync_wait();
  PMI_Barrier();
  fill(words, 9);
  dmapp_gsync_wait();
  assert(job.pe != 0 || holds(seen, 0));
  return dmapp_finalize();
}
