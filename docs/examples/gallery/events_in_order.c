/* Completions are taken to come in the order of their posts.
 * Found by: explore, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t gets[2] = {describe(GNI_POST_FMA_GET, own.rank),
                                   describe(GNI_POST_FMA_GET, 2 + own.rank)};
  CHECK(GNI_PostFma(endpoint, &gets[0])); /* named */
  CHECK(GNI_PostFma(endpoint, &gets[1]));
  for (int taken = 0; taken < 2; ++taken) {
    gni_cq_entry_t entry;
    gni_post_descriptor_t* completed = NULL;
    GNI_CqWaitEvent(completions, -1, &entry);
    const gni_return_t result = GNI_GetCompleted(completions, entry, &completed);
    assert(result == GNI_RC_SUCCESS);
    assert(completed == &gets[taken] || (MENDED && completed == &gets[1 - taken]));
  }
  return finish();
}
