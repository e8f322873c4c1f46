/* More events come than the queue holds, and nobody takes them.
 * Found by: queue-overrun, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  for (int round = 0; round < 600; ++round) {
    gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, own.rank);
    CHECK(GNI_PostFma(endpoint, &put)); /* named */
    outcome();
    gni_cq_entry_t entry;
    if (MENDED) CHECK(GNI_CqWaitEvent(arrivals, -1, &entry));
  }
  return finish();
}
