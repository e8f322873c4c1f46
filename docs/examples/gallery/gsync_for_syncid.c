/* dmapp_gsync_wait is taken to cover an explicit request.
 * Found by: syncid-not-waited, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  static int64_t value = 1;
  dmapp_syncid_handle_t request;
  dmapp_put_nb(words, heap, 1 - job.pe, &value, 1, DMAPP_QW, &request); /* named */
  MENDED ? dmapp_syncid_wait(&request) : dmapp_gsync_wait();
  return dmapp_finalize();
}
