/* A later put to the same place may land first.
 * Found by: overlap, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t blocks[2][BLOCK] = {{1}, {2}};
  dmapp_put_nbi(words, heap, 1 - job.pe, blocks[0], BLOCK, DMAPP_QW); /* named */
  if (MENDED) dmapp_gsync_wait();
  dmapp_put_nbi(words, heap, 1 - job.pe, blocks[1], BLOCK, DMAPP_QW); /* named */
  dmapp_gsync_wait();
  return dmapp_finalize();
}
