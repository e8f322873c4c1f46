/* Two gets in flight fetch into one buffer.
 * Found by: destination-shared, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t buffers[2][BLOCK];
  dmapp_get_nbi(buffers[0], words, heap, 0, BLOCK, DMAPP_QW);      /* named */
  dmapp_get_nbi(buffers[MENDED], words, heap, 1, BLOCK, DMAPP_QW); /* named */
  dmapp_gsync_wait();
  return dmapp_finalize();
}
