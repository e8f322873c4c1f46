/* gaspi_wait frees a write's source, but does not say that the write has arrived. Nor does a barrier.
 * Found by: explore, on 2 PEs. */
#include "gaspi_gallery.h"

int main(void) {
  long* words = start();
  if (me == 0) {
    words[0] = 7;
    gaspi_write(0, 0, 1, 0, 0, WORD, 0, GASPI_BLOCK); /* named */
    if (MENDED) gaspi_notify(0, 1, 0, 1, 0, GASPI_BLOCK);
    gaspi_wait(0, GASPI_BLOCK);
  }
  gaspi_barrier(GASPI_GROUP_ALL, GASPI_BLOCK);
  if (me == 1) {
    if (MENDED) take(0);
    assert(words[0] == 7);
  }
  return finish();
}
