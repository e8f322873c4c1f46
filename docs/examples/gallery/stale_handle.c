/* The peer registers its memory anew, and the old handle is used.
 * Found by: deregistered-handle, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  CHECK(GNI_MemDeregister(nic, &own.handle)); /* named */
  CHECK(GNI_MemRegister(nic, (uintptr_t)own.memory, 64, arrivals, 0, -1, &own.handle));
  side_t sides[2];
  PMI_Allgather(&own, sides, sizeof own);
  if (MENDED) peer = sides[1 - own.rank];
  gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, own.rank);
  CHECK(GNI_PostFma(endpoint, &put)); /* named */
  outcome();
  return finish();
}
