/* One PE has nothing to get, and gets it all the same.
 * Found by: empty-get, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t seen[BLOCK];
  if (job.pe != 0 || !MENDED) dmapp_get(seen, words, heap, 1 - job.pe, job.pe, DMAPP_QW); /* named */
  return dmapp_finalize();
}
