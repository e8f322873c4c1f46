/* Each PE allocates what it needs itself, so later blocks are not symmetric.
 * Found by: heap-calls-differ, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  words = dmapp_sheap_realloc(words, sizeof *words * BLOCK * (MENDED ? job.npes : job.pe + 1)); /* named */
  dmapp_sheap_free(words);
  return dmapp_finalize();
}
