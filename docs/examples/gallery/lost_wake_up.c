/* A flag is cleared and then set, but the clearing may land last. Then PE 1 spins for ever.
 * Found by: explore, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t values[2] = {0, 1};
  if (job.pe == 0) {
    dmapp_put_nbi(words, heap, 1, &values[0], 1, DMAPP_QW); /* named */
    if (MENDED) dmapp_gsync_wait();
    dmapp_put_nbi(words, heap, 1, &values[1], 1, DMAPP_QW);
    dmapp_gsync_wait();
  }
  PMI_Barrier();
  if (job.pe == 1) spin_until(words, 1);
  return dmapp_finalize();
}
