/* A buffer is filled anew while its put is in flight.
 * Found by: source-changed, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t buffer[BLOCK];
  for (int64_t block = 0; block < 2; ++block) {
    fill(buffer, block + 1);
    dmapp_put_nbi(words + block * BLOCK, heap, 1 - job.pe, buffer, BLOCK, DMAPP_QW); /* named */
    if (MENDED) dmapp_gsync_wait();
  }
  dmapp_gsync_wait(); /* named */
  return dmapp_finalize();
}
