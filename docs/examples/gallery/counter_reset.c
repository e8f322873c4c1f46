/* The owner resets a counter with a store, while an AMO on it is in flight.
 * Found by: cpu-write-during-amo, on 2 PEs, built with -fsanitize=rma. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  if (job.pe == 0) dmapp_aadd_qw_nbi(words, heap, 1, 1); /* named */
  if (MENDED) dmapp_gsync_wait();
  PMI_Barrier();
  if (job.pe == 1) words[0] = 100; /* named */
  PMI_Barrier();
  dmapp_gsync_wait();
  return dmapp_finalize();
}
