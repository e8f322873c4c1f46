/* A lock is released while the update that it guards is in flight.
 * Found by: explore, on 3 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t old = 1;
  while (old != 0) dmapp_acswap_qw(&old, &words[0], heap, 0, 0, 1);
  int64_t total = 0;
  dmapp_get(&total, &words[BLOCK], heap, 0, 1, DMAPP_QW);
  ++total;
  dmapp_put_nbi(&words[BLOCK], heap, 0, &total, 1, DMAPP_QW); /* named */
  if (MENDED) dmapp_gsync_wait();
  dmapp_aand_qw(&words[0], heap, 0, 0);
  dmapp_gsync_wait();
  PMI_Barrier();
  assert(job.pe != 0 || words[BLOCK] == job.npes);
  return dmapp_finalize();
}
