/* Times transfers from PE 0 to static data of PE 1. With -DPEER it makes the bare system calls, to a child.
 */
#define _GNU_SOURCE
#include <string.h>

#include "bench.h"

enum { BYTES_MAX = 1 << 20 };

static _Alignas(4096) char remote[BYTES_MAX];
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
static dmapp_jobinfo_t job;

static int start(void) { return (job = start_dmapp()).pe; }
static void barrier(void) { PMI_Barrier(); }
static void finish(void) { check(dmapp_finalize()); }
static void put(size_t bytes) { check(dmapp_put(remote, &job.data_seg, 1, local, bytes / 8, DMAPP_QW)); }
static void get(size_t bytes) { check(dmapp_get(local, remote, &job.data_seg, 1, bytes / 8, DMAPP_QW)); }
#endif

int main(void) {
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
