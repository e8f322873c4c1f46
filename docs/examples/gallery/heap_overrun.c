/* A put is one word longer than its block.
 * Found by: heap-overrun, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t* halo = dmapp_sheap_malloc(sizeof *halo * (BLOCK + MENDED));   /* named */
  if (job.pe == 0) dmapp_put(halo, heap, 1, words, BLOCK + 1, DMAPP_QW); /* named */
  return dmapp_finalize();
}
