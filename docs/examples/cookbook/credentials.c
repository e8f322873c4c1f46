/* PE 1 takes the job's other ptag. With an argument it takes the cookie that goes with it, too. */
#include "../pair.h"

int main(int count, char** arguments) {
  (void)arguments;
  start_pmi();
  connect_with(listed("PMI_GNI_PTAG", own.rank), listed("PMI_GNI_COOKIE", count > 1 ? own.rank : 0));
  if (own.rank == 0) {
    gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, 0);
    CHECK(GNI_PostFma(endpoint, &put));
    printf("put: %s\n", outcome());
  }
  return finish();
}
