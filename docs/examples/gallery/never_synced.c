/* More _nbi requests are unsynced than max_outstanding_nb allows.
 * Found by: too-many-nbi, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  for (int round = 1; round <= 5000; ++round) {
    dmapp_aadd_qw_nbi(words, heap, 1 - job.pe, 1); /* named */
    if (MENDED && round % 100 == 0) dmapp_gsync_wait();
  }
  dmapp_gsync_wait();
  return dmapp_finalize();
}
