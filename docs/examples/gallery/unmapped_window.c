/* Registered memory is unmapped while a peer still uses it.
 * Found by: unmapped-memory, on 2 PEs. */
#include <sys/mman.h>

#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t* window = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  dmapp_seg_desc_t own;
  dmapp_seg_desc_t all[2];
  dmapp_mem_register(window, sizeof *words * BLOCK, &own); /* named */
  PMI_Allgather(&own, all, sizeof own);
  if (!MENDED) munmap(window, 4096);
  PMI_Barrier();
  if (job.pe == 0) dmapp_get(words, all[1].addr, &all[1], 1, 1, DMAPP_QW); /* named */
  PMI_Barrier();
  dmapp_mem_unregister(&own);
  return dmapp_finalize();
}
