/* The packets of one put land in any order, so its last word proves nothing.
 * Found by: explore, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t block[BLOCK];
  fill(block, 7);
  if (job.pe == 0 && MENDED) {
    dmapp_put_flag(words, heap, 1, block, BLOCK - 1, DMAPP_QW, &words[BLOCK - 1], 7);
  } else if (job.pe == 0) {
    dmapp_put(words, heap, 1, block, BLOCK, DMAPP_QW); /* named */
  } else {
    spin_until(&words[BLOCK - 1], 7);
    assert(holds(words, 7));
  }
  return dmapp_finalize();
}
