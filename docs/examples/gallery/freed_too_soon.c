/* A block is freed while a peer may still get from it.
 * Found by: use-after-free, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t seen[BLOCK];
  dmapp_get(seen, words, heap, 1 - job.pe, BLOCK, DMAPP_QW); /* named */
  if (MENDED) PMI_Barrier();
  dmapp_sheap_free(words); /* named */
  return dmapp_finalize();
}
