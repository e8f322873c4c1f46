/* Two fetching AMOs leave their old values in one variable.
 * Found by: destination-shared, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t old[2];
  for (int word = 0; word < 2; ++word) {
    dmapp_afadd_qw_nbi(&old[MENDED ? word : 0], &words[word], heap, 1 - job.pe, 1); /* named */
  }
  dmapp_gsync_wait();
  return dmapp_finalize();
}
