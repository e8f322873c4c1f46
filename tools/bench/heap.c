/* Times transfers from PE 0 to the heap of PE 1. It is built for DMAPP, with -DSHMEM for gnisim's SHMEM, and
 * with -DPEER for another OpenSHMEM, so all run the same loops. With -DSTATIC_DATA the target is static data.
 * With an argument it times only the stream. */
#include <string.h>

#include "bench.h"

enum { BYTES_MAX = 1 << 20, STREAM_WORDS = 512 };

static long* remote;
static long* local;
static size_t streamed;

#ifdef STATIC_DATA
static _Alignas(64) long data[BYTES_MAX / sizeof(long)];
#endif

#if defined(PEER) || defined(SHMEM)
#include <shmem.h>

static int start(void) {
  shmem_init();
#ifdef STATIC_DATA
  remote = data;
#else
  remote = shmem_align(64, BYTES_MAX);
#endif
  return shmem_my_pe();
}
static void barrier(void) { shmem_barrier_all(); }
static void finish(void) { shmem_finalize(); }
static void quiet(void) { shmem_quiet(); }
static void put(size_t bytes) {
  shmem_putmem(remote, local, bytes, 1);
  shmem_quiet();
}
static void put_nbi(size_t bytes) { shmem_putmem_nbi(&remote[streamed++ % STREAM_WORDS], local, bytes, 1); }
static void put_strided(size_t bytes) {
  shmem_long_iput(remote, local, 2, 2, bytes / 8, 1);
  shmem_quiet();
}
static void get(size_t bytes) { shmem_getmem(local, remote, bytes, 1); }
static void fetch_add(size_t bytes) { local[0] = shmem_long_atomic_fetch_add(remote, (long)bytes, 1); }

#else
static dmapp_jobinfo_t job;
static dmapp_seg_desc_t segment;

static int start(void) {
  job = start_dmapp();
#ifdef STATIC_DATA
  remote = data;
  segment = job.data_seg;
#else
  remote = dmapp_sheap_malloc(BYTES_MAX);
  segment = job.sheap_seg;
#endif
  return job.pe;
}
static void barrier(void) { PMI_Barrier(); }
static void finish(void) { check(dmapp_finalize()); }
static void quiet(void) { check(dmapp_gsync_wait()); }
static void put(size_t bytes) { check(dmapp_put(remote, &segment, 1, local, bytes / 8, DMAPP_QW)); }
static void put_nbi(size_t bytes) {
  check(dmapp_put_nbi(&remote[streamed++ % STREAM_WORDS], &segment, 1, local, bytes / 8, DMAPP_QW));
}
static void put_strided(size_t bytes) {
  check(dmapp_iput(remote, &segment, 1, local, 2, 2, bytes / 8, DMAPP_QW));
}
static void get(size_t bytes) { check(dmapp_get(local, remote, &segment, 1, bytes / 8, DMAPP_QW)); }
static void fetch_add(size_t bytes) { check(dmapp_afadd_qw(local, remote, &segment, 1, (int64_t)bytes)); }
#endif

static void meet(size_t unused) { (void)unused, barrier(); }

static void measure_blocking_calls(void) {
  measure("put", put, 8, 100000, NULL);
  measure("get", get, 8, 100000, NULL);
  measure("fetch-add", fetch_add, 8, 100000, NULL);
  measure("strided", put_strided, 8192, 200, NULL);
  for (size_t bytes = 4096; bytes <= BYTES_MAX; bytes *= 16) {
    measure("put", put, bytes, 64 * BYTES_MAX / bytes, NULL);
    measure("get", get, bytes, 64 * BYTES_MAX / bytes, NULL);
  }
}

int main(int count, char** arguments) {
  (void)arguments;
  const int pe = start();
  local = aligned_alloc(4096, BYTES_MAX);
  if (remote == NULL || local == NULL) return EXIT_FAILURE;
  memset(remote, 0, BYTES_MAX);
  memset(local, 1, BYTES_MAX);
  barrier();
  if (pe == 0 && count == 1) measure_blocking_calls();
  if (pe == 0) measure("stream", put_nbi, 8, 100000, quiet);
  barrier();
  if (count == 1) measure(pe == 0 ? "barrier" : NULL, meet, 0, 20000, NULL);
  finish();
  return EXIT_SUCCESS;
}
