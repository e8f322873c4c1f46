/* A flag is put right behind its data, and may pass it.
 * Found by: explore, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t block[BLOCK];
  int64_t ready = 1;
  fill(block, 7);
  if (job.pe == 0) {
    dmapp_put_nbi(words, heap, 1, block, BLOCK, DMAPP_QW); /* named */
    if (MENDED) dmapp_gsync_wait();
    dmapp_put(&words[BLOCK], heap, 1, &ready, 1, DMAPP_QW);
  } else {
    spin_until(&words[BLOCK], 1);
    assert(holds(words, 7));
  }
  dmapp_gsync_wait();
  return dmapp_finalize();
}
