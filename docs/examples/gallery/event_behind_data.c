/* The data can be seen before its remote event.
 * Found by: explore, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  own.memory[own.rank] = 1;
  gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, own.rank);
  CHECK(GNI_PostFma(endpoint, &put)); /* named */
  spin_until(&own.memory[peer.rank], 1);
  gni_cq_entry_t entry;
  CHECK(MENDED ? GNI_CqWaitEvent(arrivals, -1, &entry) : GNI_CqGetEvent(arrivals, &entry));
  outcome();
  return finish();
}
