/* In-order delivery holds within one engine, so a flag by FMA may pass its data in the BTE.
 * Found by: explore, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  own.memory[0] = own.memory[1] = own.rank == 0;
  PMI_Barrier();
  gni_post_descriptor_t data = describe(MENDED ? GNI_POST_FMA_PUT : GNI_POST_RDMA_PUT, 0);
  gni_post_descriptor_t flag = describe(GNI_POST_FMA_PUT, 1);
  data.dlvr_mode = flag.dlvr_mode = GNI_DLVMODE_IN_ORDER;
  if (own.rank == 0) {
    CHECK(MENDED ? GNI_PostFma(endpoint, &data) : GNI_PostRdma(endpoint, &data)); /* named */
    CHECK(GNI_PostFma(endpoint, &flag));
    outcome();
    outcome();
  }
  spin_until(&own.memory[1], 1);
  assert(own.memory[0] == 1);
  return finish();
}
