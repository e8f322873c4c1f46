/* Only the last of 30 rounds lacks its sync.
 * Found by: explore, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  for (int64_t round = 1; round <= 30; ++round) {
    dmapp_put_nbi(words, heap, 1 - job.pe, &round, 1, DMAPP_QW); /* named */
    if (MENDED || round < 30) dmapp_gsync_wait();
    PMI_Barrier();
    assert(words[0] == round);
    PMI_Barrier();
    dmapp_gsync_wait();
  }
  return dmapp_finalize();
}
