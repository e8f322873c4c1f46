/* A counter lies in a packed header.
 * Found by: alignment, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  char* counter = (char*)words + (MENDED ? 8 : 4);
  dmapp_aadd_qw(counter, heap, 1 - job.pe, 1); /* named */
  return dmapp_finalize();
}
