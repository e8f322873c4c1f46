/* A send queue is read only once a test has found an entry.
 * Found by: queue-only-tested, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, own.rank);
  CHECK(GNI_PostFma(endpoint, &put));
  while (!MENDED && GNI_CqTestEvent(completions) == GNI_RC_NOT_DONE) continue; /* named */
  outcome();
  return finish();
}
