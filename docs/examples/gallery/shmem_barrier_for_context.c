/* A barrier completes only the default context.
 * Found by: explore, on 2 PEs. */
#include "shmem_gallery.h"

int main(void) {
  long* words = start();
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  if (shmem_ctx_create(0, &ctx) != 0) return 2;
  shmem_ctx_long_p(ctx, &words[0], 7, 1 - me); /* named */
  if (MENDED) shmem_ctx_quiet(ctx);
  shmem_barrier_all();
  assert(words[0] == 7);
  return finish();
}
