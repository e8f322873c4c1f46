/* A barrier does not complete the puts before it.
 * Found by: explore, on 4 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t value = 7;
  dmapp_put_nbi(words, heap, (job.pe + 1) % job.npes, &value, 1, DMAPP_QW); /* named */
  if (MENDED) dmapp_gsync_wait();
  PMI_Barrier();
  assert(words[0] == 7);
  dmapp_gsync_wait();
  return dmapp_finalize();
}
