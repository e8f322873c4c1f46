/* A notification follows only the writes of its own queue.
 * Found by: explore, on 2 PEs. */
#include "gaspi_gallery.h"

int main(void) {
  long* words = start();
  if (me == 0) {
    words[0] = 7;
    gaspi_write(0, 0, 1, 0, 0, WORD, 0, GASPI_BLOCK); /* named */
    gaspi_notify(0, 1, 0, 1, MENDED ? 0 : 1, GASPI_BLOCK);
  } else {
    take(0);
    assert(words[0] == 7);
  }
  return finish();
}
