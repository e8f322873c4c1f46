/* A put goes to memory that is registered read-only.
 * Found by: permission, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  const uint32_t flags = MENDED ? GNI_MEM_READWRITE : GNI_MEM_READ_ONLY;
  CHECK(GNI_MemRegister(nic, (uintptr_t)own.memory, 64, arrivals, flags, -1, &own.handle)); /* named */
  side_t sides[2];
  PMI_Allgather(&own, sides, sizeof own);
  peer = sides[1 - own.rank];
  gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, own.rank);
  CHECK(GNI_PostFma(endpoint, &put)); /* named */
  outcome();
  return finish();
}
