/* One descriptor serves two posts in flight.
 * Found by: descriptor-reused, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t puts[2] = {describe(GNI_POST_FMA_PUT, own.rank)};
  CHECK(GNI_PostFma(endpoint, &puts[0])); /* named */
  puts[MENDED] = describe(GNI_POST_FMA_PUT, 2 + own.rank);
  CHECK(GNI_PostFma(endpoint, &puts[MENDED])); /* named */
  outcome();
  outcome();
  return finish();
}
