/* PE 0 polls for what never comes, while the others wait at a barrier. The first argument says how. With a
 * second, it counts its tries in that kind of memory, and gives up in the end. */
#include <dmapp.h>
#include <pmi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static dmapp_jobinfo_t job;
static int64_t* words;

static void by_yield(void) { sched_yield(); }
static void by_sleep(void) { usleep(1000); }

static void by_test(void) {
  int is_done = 0;
  dmapp_gsync_test(&is_done);
  sched_yield();
}

static void by_get(void) {
  int64_t value = 0;
  dmapp_get(&value, words, &job.sheap_seg, 1, 1, DMAPP_QW);
}

static void by_swap(void) {
  int64_t old = 0;
  dmapp_acswap_qw(&old, words, &job.sheap_seg, 1, 1, 2);
}

static void by_get_and_test(void) {
  dmapp_get_nbi(&words[2], words, &job.sheap_seg, 1, 1, DMAPP_QW);
  for (int is_done = 0; !is_done;) dmapp_gsync_test(&is_done);
}

static long* counter_in(const char* kind, long* on_stack) {
  static long in_static_data;
  static _Thread_local long in_thread;
  if (strcmp(kind, "static") == 0) return &in_static_data;
  if (strcmp(kind, "thread") == 0) return &in_thread;
  if (strcmp(kind, "symmetric") == 0) return &words[1];
  return strcmp(kind, "malloc") == 0 ? calloc(1, sizeof(long)) : on_stack;
}

/* It is not inlined, so that no register that outlasts a call holds the count. */
__attribute__((noinline)) static int gives_up(long* tries, long most) {
  return tries != NULL && ++*tries > most;
}

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*look)(void);
    long tries;
  } ways[] = {{"yield", by_yield, 400000}, {"sleep", by_sleep, 5000},
              {"test", by_test, 400000},   {"get", by_get, 120000},
              {"swap", by_swap, 400000},   {"get_and_test", by_get_and_test, 20000}};
  if (count < 2 || dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS) return 2;
  dmapp_get_jobinfo(&job);
  words = memset(dmapp_sheap_malloc(64), 0, 64);
  PMI_Barrier();
  long on_stack = 0;
  long* tries = count > 2 ? counter_in(arguments[2], &on_stack) : NULL;
  for (size_t way = 0; job.pe == 0 && way < sizeof ways / sizeof *ways; ++way) {
    if (strcmp(ways[way].name, arguments[1]) != 0) continue;
    while (__atomic_load_n(words, __ATOMIC_ACQUIRE) == 0 && !gives_up(tries, ways[way].tries))
      ways[way].look();
  }
  PMI_Barrier(); /* NOLINT(clang-analyzer-unix.Malloc): the counter lasts as long as the program */
  return dmapp_finalize();
}
