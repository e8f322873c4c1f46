/* A get's destination is read before the sync. --check poisons it, so the assertion fails.
 * Found by: a failure, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t value = 0;
  dmapp_get_nbi(&value, words, heap, 1 - job.pe, 1, DMAPP_QW);
  if (MENDED) dmapp_gsync_wait();
  assert(value == 0); /* named */
  dmapp_gsync_wait();
  return dmapp_finalize();
}
