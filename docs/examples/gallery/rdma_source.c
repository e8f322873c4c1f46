/* An RDMA put's source changes before any event.
 * Found by: source-changed, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t put = describe(GNI_POST_RDMA_PUT, own.rank);
  CHECK(GNI_PostRdma(endpoint, &put)); /* named */
  if (MENDED) outcome();
  own.memory[own.rank] = 5;
  if (!MENDED) outcome();
  return finish();
}
