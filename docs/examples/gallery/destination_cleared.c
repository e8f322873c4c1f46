/* A buffer is cleared after its get has been posted.
 * Found by: destination-written, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t buffer[BLOCK];
  if (MENDED) fill(buffer, 0);
  dmapp_get_nbi(buffer, words, heap, 1 - job.pe, BLOCK, DMAPP_QW); /* named */
  if (!MENDED) fill(buffer, 0);
  dmapp_gsync_wait(); /* named */
  return dmapp_finalize();
}
