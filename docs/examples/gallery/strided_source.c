/* One element of a strided put changes too soon. Those in between are free.
 * Found by: source-changed, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t column[BLOCK] = {0};
  dmapp_iput_nbi(words, heap, 1 - job.pe, column, 1, 2, BLOCK / 2, DMAPP_QW); /* named */
  column[MENDED ? 7 : 8] = 1;
  dmapp_gsync_wait();
  return dmapp_finalize();
}
