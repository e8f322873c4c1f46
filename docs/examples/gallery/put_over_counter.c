/* A block put covers a counter that another PE updates. A put of just that word would be atomic.
 * Found by: overlap, on 3 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t block[BLOCK] = {0};
  if (job.pe == 0) dmapp_put_nbi(words, heap, 2, block, MENDED ? 1 : BLOCK, DMAPP_QW); /* named */
  if (job.pe == 1) dmapp_aadd_qw_nbi(words, heap, 2, 1);                               /* named */
  PMI_Barrier();
  dmapp_gsync_wait();
  return dmapp_finalize();
}
