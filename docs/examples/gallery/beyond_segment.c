/* A length in bytes is given as one in words.
 * Found by: bounds, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  static int64_t window[BLOCK];
  dmapp_seg_desc_t own;
  dmapp_seg_desc_t all[2];
  dmapp_mem_register(window, sizeof *words * BLOCK, &own);
  PMI_Allgather(&own, all, sizeof own);
  const uint64_t length = sizeof window / (MENDED ? sizeof *window : 1);
  if (job.pe == 0) dmapp_put(all[1].addr, &all[1], 1, words, length, DMAPP_QW); /* named */
  PMI_Barrier();
  dmapp_mem_unregister(&own);
  return dmapp_finalize();
}
