/* Waiting for one request frees only that one's buffer.
 * Found by: source-changed, on 2 PEs. */
#include "gallery.h"

int main(void) {
  int64_t* words = start();
  int64_t values[2] = {1, 2};
  dmapp_syncid_handle_t requests[2];
  dmapp_put_nb(&words[0], heap, 1 - job.pe, &values[0], 1, DMAPP_QW, &requests[0]);
  dmapp_put_nb(&words[1], heap, 1 - job.pe, &values[1], 1, DMAPP_QW, &requests[1]); /* named */
  dmapp_syncid_wait(&requests[0]);
  values[MENDED ? 0 : 1] = 3;
  dmapp_syncid_wait(&requests[1]); /* named */
  return dmapp_finalize();
}
