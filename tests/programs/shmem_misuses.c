/* Misuses of SHMEM, on 2 PEs. Its first argument names one. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long words[8], lock, work[SHMEM_SYNC_SIZE];
static uint64_t arrived;
static const char* way;

static int is(const char* name) { return strcmp(way, name) == 0; }

static void misuse_memory(void) {
  long own = 0;
  long* block = shmem_malloc(64);
  if (is("stack")) shmem_long_put(&own, words, 1, 1);
  if (is("malloc")) shmem_long_g(malloc(8), 1);
  if (is("beyond")) shmem_getmem(block, words, 1 << 30, 1);
  if (is("pe")) shmem_long_atomic_inc(words, 2);
  if (is("count")) shmem_int_put((int*)words, (int*)block, -1, 1);
  if (is("stride")) shmem_long_iget(block, words, 1, 0, 2, 1);
  if (is("alignment")) shmem_int_atomic_add((int*)((char*)words + 2), 1, 1);
  if (is("sig_op")) shmem_putmem_signal(words, block, 8, &arrived, 1, 7, 1);
  if (is("cmp")) shmem_long_wait_until(words, 0, 1);
  if (is("inside")) shmem_free(block + 1);
  if (is("align")) shmem_align(24, 8);
  if (is("unheld")) shmem_clear_lock(&lock);
  if (is("junk-lock")) lock = -1, shmem_set_lock(&lock);
  if (is("relock")) shmem_set_lock(&lock), shmem_set_lock(&lock);
}

static void misuse_groups(int me) {
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  shmem_team_t team = SHMEM_TEAM_INVALID;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 1, 1, NULL, 0, &team);
  shmem_team_create_ctx(team, 0, &ctx);
  if (is("team-pe") && me == 1) shmem_ctx_long_p(ctx, words, 1, 1);
  if (is("stale") && me == 1) shmem_team_destroy(team), shmem_ctx_quiet(ctx);
  if (is("no-member")) shmem_team_sync(team);
  if (is("set")) shmem_barrier(0, 1, 2, work);
  if (is("outsider")) shmem_barrier(0, 0, 1, work);
  if (is("junk-sync")) work[0] = 5, shmem_barrier(0, 0, 2, work);
  if (is("root")) shmem_long_broadcast(SHMEM_TEAM_WORLD, words, words, 1, 2);
  if (is("overlap")) shmem_long_sum_reduce(SHMEM_TEAM_WORLD, words, words + 1, 2);
  if (is("overrun")) shmem_long_fcollect(SHMEM_TEAM_WORLD, shmem_malloc(16), words, 2);
  if (is("sets")) usleep(1000 * me), shmem_barrier(0, 0, me == 0 ? 2 : 3, work);
  if (is("roots")) shmem_long_broadcast(SHMEM_TEAM_WORLD, words, words + 1, 1, me);
  if (is("sizes")) shmem_malloc(8 + me);
  if (is("calls") && me == 0) shmem_long_max_reduce(SHMEM_TEAM_WORLD, words, words, 1);
  if (is("barrier") && me == 0) shmem_barrier_all();
}

int main(int count, char** arguments) {
  way = arguments[count - 1];
  if (is("early")) shmem_quiet();
  if (is("handler")) atexit(shmem_finalize), atexit(shmem_barrier_all);
  shmem_init();
  const int me = shmem_my_pe();
  if (is("twice")) shmem_init();
  if (strncmp(way, "exit-", 5) == 0) {
    if (me == 1) printf("last words"), shmem_global_exit(atoi(way + 5));
    shmem_long_wait_until(words, SHMEM_CMP_EQ, 1);
  }
  if (is("return") || is("handler")) return shmem_long_atomic_inc(words, 1 - me), 0;
  misuse_memory();
  misuse_groups(me);
  shmem_finalize();
  if (is("late")) shmem_long_p(words, 1, 0);
  return 0;
}
