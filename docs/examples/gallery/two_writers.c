/* Two PEs write blocks that overlap by a word.
 * Found by: overlap, on 3 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t block[BLOCK + 1] = {0};
  if (job.pe != 2) {
    dmapp_put_nbi(words + job.pe * BLOCK, heap, 2, block, BLOCK + !MENDED, DMAPP_QW); /* named */
  }
  PMI_Barrier();
  dmapp_gsync_wait();
  return dmapp_finalize();
}
