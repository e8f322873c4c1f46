/* The queue of a registration takes an endpoint's local events too.
 * Found by: shared-queue, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t put = describe(GNI_POST_RDMA_PUT, own.rank);
  put.cq_mode = GNI_CQMODE_GLOBAL_EVENT;
  put.src_cq_hndl = completions = MENDED ? completions : arrivals;
  CHECK(GNI_PostRdma(endpoint, &put)); /* named */
  outcome();
  return finish();
}
