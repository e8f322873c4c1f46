/* A notification overwrites, and does not count: two that come before a reset are one.
 * Found by: a deadlock, on 2 PEs. */
#include "gaspi_gallery.h"

int main(void) {
  start();
  if (me == 0) {
    gaspi_notify(0, 1, 0, 1, 0, GASPI_BLOCK);
    gaspi_notify(0, 1, MENDED ? 1 : 0, 1, 0, GASPI_BLOCK);
    gaspi_notify(0, 1, 2, 1, 0, GASPI_BLOCK);
  } else {
    take(2);
    take(0);
    take(MENDED ? 1 : 0); /* named */
  }
  return finish();
}
