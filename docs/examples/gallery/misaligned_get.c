/* uGNI cannot get 6 bytes.
 * Found by: alignment, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t get = describe(GNI_POST_FMA_GET, own.rank);
  get.length = MENDED ? 8 : 6;
  const gni_return_t code = GNI_PostFma(endpoint, &get); /* named */
  if (code == GNI_RC_SUCCESS) outcome();
  return finish();
}
