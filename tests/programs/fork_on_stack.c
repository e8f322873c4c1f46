/* Forks while a stack lies in mappable memory. Prints whether static data is mappable.
 * Usage: fork_on_stack static|heap signal|context|thread. The last needs -DWITH_THREADS. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "gallery.h"
#include "mappable.h"

enum { stack_bytes = 1 << 18, threads = 3 };
static _Alignas(64) char static_stacks[threads * stack_bytes];

/* The C library signals a thread by the id in its record. */
static void check_own_id(void) { assert(pthread_sigqueue(pthread_self(), 0, (union sigval){0}) == 0); }

static void fork_often(void) {
  for (volatile int round = 0; round < 10; ++round) {
    volatile int local = round;
    const pid_t child = fork();
    check_own_id();
    if (child == 0) _exit(local++ != round);
    int status = -1;
    assert(waitpid(child, &status, 0) == child);
    assert(status == 0);
    assert(local == round);
  }
}

static void on_signal(int number) {
  (void)number;
  fork_often();
}

#ifdef WITH_THREADS
static pthread_barrier_t turn;

/* The threads stay until all have forked, and until the main thread has. */
static void* run_thread(void* unused) {
  pthread_barrier_wait(&turn);
  fork_often();
  pthread_barrier_wait(&turn);
  return unused;
}

static void fork_in_threads(char* stacks) {
  pthread_t started[threads];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_barrier_init(&turn, NULL, threads + 1);
  for (int index = 0; index < threads; ++index) {
    pthread_attr_setstack(&attributes, stacks + index * stack_bytes, stack_bytes);
    assert(pthread_create(&started[index], &attributes, run_thread, NULL) == 0);
  }
  run_thread(NULL);
  for (int index = 0; index < threads; ++index) assert(pthread_join(started[index], NULL) == 0);
  /* This goes through the C library's list of threads, which must not lead to the stacks any more. */
  memset(stacks, 0xFF, threads * stack_bytes);
  assert(setuid(getuid()) == 0);
}
#endif

int main(int count, char** words) {
  assert(count == 3);
  start();
  char* stacks = strcmp(words[1], "heap") == 0 ? dmapp_sheap_malloc(sizeof static_stacks) : static_stacks;
  const stack_t stack = {.ss_sp = stacks, .ss_size = stack_bytes};
  if (strcmp(words[2], "signal") == 0) {
    sigaltstack(&stack, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
  } else if (strcmp(words[2], "context") == 0) {
    ucontext_t back;
    ucontext_t there;
    getcontext(&there);
    there.uc_stack = stack;
    there.uc_link = &back;
    makecontext(&there, fork_often, 0);
    swapcontext(&back, &there);
  } else {
#ifdef WITH_THREADS
    fork_in_threads(stacks);
#endif
  }
  printf("%d\n", is_static_data_mappable());
  return dmapp_finalize();
}
