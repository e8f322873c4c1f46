/* A new block of the heap is taken to be zero. --check fills it with junk, so the assertion fails.
 * Found by: a failure, on 2 PEs. */
#include "gallery.h"

int main(void) {
  start();
  int64_t* counter = dmapp_sheap_malloc(sizeof *counter);
  if (MENDED) *counter = 0;
  PMI_Barrier();
  dmapp_aadd_qw(counter, heap, 0, 1);
  PMI_Barrier();
  assert(job.pe != 0 || *counter == job.npes); /* named */
  return dmapp_finalize();
}
