/* Takes a barrier for the end of a get, so the target deregisters too soon. */
#include "../pair.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t get = describe(GNI_POST_RDMA_GET, 0);
  if (own.rank == 0) CHECK(GNI_PostRdma(endpoint, &get));
  PMI_Barrier();
  if (own.rank == 1) CHECK(GNI_MemDeregister(nic, &own.handle));
  if (own.rank == 0) printf("get: %s\n", outcome());
  return finish();
}
