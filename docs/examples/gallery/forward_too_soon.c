/* What a get has yet to bring is sent on.
 * Found by: overlap, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t buffer[BLOCK];
  dmapp_get_nbi(buffer, words, heap, 1 - job.pe, BLOCK, DMAPP_QW); /* named */
  if (MENDED) dmapp_gsync_wait();
  dmapp_put_nbi(words + BLOCK, heap, 1 - job.pe, buffer, BLOCK, DMAPP_QW); /* named */
  dmapp_gsync_wait();
  return dmapp_finalize();
}
