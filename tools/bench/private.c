/* Times transfers from PE 0 to allocated memory of PE 1. With -DPEER it makes the bare system calls, to a
 * child.
 */
#define _GNU_SOURCE
#include <string.h>

#include "bench.h"

enum { BYTES_MAX = 1 << 20 };

static char* remote;
static _Alignas(4096) char local[BYTES_MAX];

#ifdef PEER
#include <signal.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t child;

static int start(void) {
  child = fork();
  if (child < 0) abort();
  return child == 0;
}
static void barrier(void) {
  if (child == 0) raise(SIGSTOP);
  waitpid(child, NULL, WUNTRACED);
}
static void finish(void) { kill(child, SIGKILL); }
static void move(__typeof__(process_vm_writev) call, size_t bytes) {
  if (call(child, &(struct iovec){local, bytes}, 1, &(struct iovec){remote, bytes}, 1, 0) != (ssize_t)bytes)
    abort();
}
static void put(size_t bytes) { move(process_vm_writev, bytes); }
static void get(size_t bytes) { move(process_vm_readv, bytes); }

#else
static dmapp_seg_desc_t segments[2];

static int start(void) {
  const int pe = start_dmapp().pe;
  dmapp_seg_desc_t own;
  check(dmapp_mem_register(remote, BYTES_MAX, &own));
  PMI_Allgather(&own, segments, sizeof own);
  return pe;
}
static void barrier(void) { PMI_Barrier(); }
static void finish(void) { check(dmapp_finalize()); }
static void put(size_t bytes) {
  check(dmapp_put(segments[1].addr, &segments[1], 1, local, bytes / 8, DMAPP_QW));
}
static void get(size_t bytes) {
  check(dmapp_get(local, segments[1].addr, &segments[1], 1, bytes / 8, DMAPP_QW));
}
#endif

int main(void) {
  remote = aligned_alloc(4096, BYTES_MAX);
  if (remote == NULL) return EXIT_FAILURE;
  const int pe = start();
  memset(remote, 0, BYTES_MAX);
  memset(local, 1, BYTES_MAX);
  barrier();
  const size_t sizes[] = {8, 4096, 65536, BYTES_MAX};
  for (size_t which = 0; pe == 0 && which < sizeof sizes / sizeof *sizes; ++which) {
    const size_t repeats = 24 * BYTES_MAX / (sizes[which] + 16384);
    measure("put", put, sizes[which], repeats, NULL);
    measure("get", get, sizes[which], repeats, NULL);
  }
  finish();
  return EXIT_SUCCESS;
}
