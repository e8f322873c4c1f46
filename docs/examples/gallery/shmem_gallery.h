/* What the gallery's SHMEM programs share. gallery.h says how they are built. */
#ifndef SHMEM_GALLERY_H
#define SHMEM_GALLERY_H

#include <assert.h>
#include <shmem.h>
#include <string.h>

#ifndef MENDED
#define MENDED 0
#endif

enum { BLOCK = 64 };

static int me;

/* Gives 16 blocks of zeroed words of the symmetric heap. */
static inline long* start(void) {
  int provided = 0;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
  me = shmem_my_pe();
  return shmem_calloc(16 * BLOCK, sizeof(long));
}

static inline int finish(void) {
  shmem_finalize();
  return 0;
}

#endif
