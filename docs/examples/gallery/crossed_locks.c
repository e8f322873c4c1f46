/* Two PEs take two locks in opposite orders.
 * Found by: a deadlock, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  dmapp_lock_desc_t* locks = (dmapp_lock_desc_t*)words;
  dmapp_lock_handle_t held[2];
  const int first = MENDED ? 0 : job.pe;
  dmapp_lock_acquire(&locks[first], heap, 0, 0, &held[0]);
  if (!MENDED) PMI_Barrier();
  dmapp_lock_acquire(&locks[1 - first], heap, 0, 0, &held[1]); /* named */
  dmapp_lock_release(held[1], 0);
  dmapp_lock_release(held[0], 0);
  return dmapp_finalize();
}
