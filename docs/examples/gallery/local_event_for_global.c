/* A local event frees the source, and says nothing of the target.
 * Found by: explore, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  own.memory[own.rank] = 1;
  gni_post_descriptor_t put = describe(GNI_POST_RDMA_PUT, own.rank);
  put.cq_mode = MENDED ? GNI_CQMODE_GLOBAL_EVENT : GNI_CQMODE_LOCAL_EVENT;
  CHECK(GNI_PostRdma(endpoint, &put)); /* named */
  outcome();
  PMI_Barrier();
  assert(own.memory[peer.rank] == 1);
  return finish();
}
