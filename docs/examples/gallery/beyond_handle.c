/* A put goes to an address that its handle does not cover.
 * Found by: bounds, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, own.rank);
  put.remote_addr += MENDED ? 64 : 64 * 1024;
  const gni_return_t code = GNI_PostFma(endpoint, &put); /* named */
  if (code == GNI_RC_SUCCESS) outcome();
  return finish();
}
