/* A barrier is taken for the end of a get, and its source is unregistered.
 * Found by: deregistered-handle, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t* window = calloc(BLOCK, sizeof *window);
  dmapp_seg_desc_t own;
  dmapp_seg_desc_t all[2];
  dmapp_mem_register(window, sizeof *words * BLOCK, &own);
  PMI_Allgather(&own, all, sizeof own);
  if (job.pe == 0) dmapp_get_nbi(words, all[1].addr, &all[1], 1, BLOCK, DMAPP_QW); /* named */
  if (MENDED) dmapp_gsync_wait();
  PMI_Barrier();
  dmapp_mem_unregister(&own); /* named */
  PMI_Barrier();
  dmapp_gsync_wait();
  free(window);
  return dmapp_finalize();
}
