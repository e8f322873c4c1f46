/* Times small and large transfers from PE 0 to PE 1, and prints "NAME NANOSECONDS" for each. It is built
 * twice, for DMAPP and with -DPEER for the peer, so both run the same loops. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BYTES_MAX = 1 << 20, ROUNDS = 5 };

static long* remote;
static long* local;

#ifdef PEER
#include <shmem.h>

static int start(void) {
  shmem_init();
  remote = shmem_align(64, BYTES_MAX);
  return shmem_my_pe();
}
static void barrier(void) { shmem_barrier_all(); }
static void finish(void) { shmem_finalize(); }
static void put(size_t bytes) {
  shmem_putmem(remote, local, bytes, 1);
  shmem_quiet();
}
static void get(size_t bytes) { shmem_getmem(local, remote, bytes, 1); }
static void fetch_add(size_t bytes) { local[0] = shmem_long_atomic_fetch_add(remote, (long)bytes, 1); }

#else
#include <dmapp.h>
#include <pmi.h>

static dmapp_jobinfo_t job;

static void check(dmapp_return_t code) {
  if (code != DMAPP_RC_SUCCESS) abort();
}
static int start(void) {
  check(dmapp_init(NULL, NULL));
  check(dmapp_get_jobinfo(&job));
  remote = dmapp_sheap_malloc(BYTES_MAX);
  return job.pe;
}
static void barrier(void) { PMI_Barrier(); }
static void finish(void) { check(dmapp_finalize()); }
static void put(size_t bytes) { check(dmapp_put(remote, &job.sheap_seg, 1, local, bytes / 8, DMAPP_QW)); }
static void get(size_t bytes) { check(dmapp_get(local, remote, &job.sheap_seg, 1, bytes / 8, DMAPP_QW)); }
static void fetch_add(size_t bytes) {
  check(dmapp_afadd_qw(local, remote, &job.sheap_seg, 1, (int64_t)bytes));
}
#endif

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The best round, since the host's noise only ever adds. */
static void measure(const char* name, void (*operation)(size_t), size_t bytes) {
  const size_t repeats = (size_t)100 * BYTES_MAX / (bytes + 512);
  double best = 0;
  for (int round = 0; round < ROUNDS; ++round) {
    const double begin = now();
    for (size_t repeat = 0; repeat < repeats; ++repeat) operation(bytes);
    const double each = (now() - begin) / (double)repeats;
    if (round == 0 || each < best) best = each;
  }
  printf("%s_%zu %.1f\n", name, bytes, best);
}

int main(void) {
  const int pe = start();
  local = aligned_alloc(64, BYTES_MAX);
  if (remote == NULL || local == NULL) return EXIT_FAILURE;
  memset(remote, 0, BYTES_MAX);
  memset(local, 1, BYTES_MAX);
  barrier();
  if (pe == 0) {
    measure("put", put, 8);
    measure("get", get, 8);
    measure("fetch-add", fetch_add, 8);
    for (size_t bytes = 4096; bytes <= BYTES_MAX; bytes *= 16) {
      measure("put", put, bytes);
      measure("get", get, bytes);
    }
    fflush(stdout);
  }
  barrier();
  finish();
  return EXIT_SUCCESS;
}
