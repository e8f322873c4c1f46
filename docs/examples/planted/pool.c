/* A work-stealing pool that walks a binary tree of tasks. Each PE has a deque under a lock. Its owner works
 * at the bottom, and thieves take from the top. A counter on PE 0 holds the tasks that are not done.
 *
 * Bug 5: a thief looks at the deque before it has the lock, and not again.
 * Bug 6: a PE clears its deque after the barrier, and only its speed lets that come before the first task.
 * Bug 7: a task counts as done before its children count as open, so PEs may leave early.
 * Bug 8: the lock is given back while the new top is in flight. */
#include <unistd.h>

#include "planted.h"

enum { CAPACITY = 64, DEPTH = 5, TASKS = 1 << (DEPTH + 1), HOME = 0, NO_TASK = 0 };

struct deque {
  int64_t lock;
  /* They only grow, but for the owner's pop. */
  int64_t top;
  int64_t bottom;
  int64_t tasks[CAPACITY];
};

struct ledger {
  int64_t open;
  /* How often each task has run. The children of task N are 2N and 2N + 1. */
  int64_t runs[TASKS];
};

static struct deque* deque;
static struct ledger* ledger;

/* ---- The deques ---- */

static void lock(int pe) {
  while (!swap_if(&deque->lock, pe, 0, job.pe + 1)) continue;
}

static void unlock(int pe) { store(&deque->lock, pe, 0); }

static void push(int pe, int64_t task) {
  lock(pe);
  const int64_t bottom = load(&deque->bottom, pe);
  store(&deque->tasks[bottom % CAPACITY], pe, task);
  store(&deque->bottom, pe, bottom + 1);
  unlock(pe);
}

static int is_empty(int pe) {
  int64_t ends[2];
  check(dmapp_get(ends, &deque->top, heap, pe, 2, DMAPP_QW));
  return ends[0] >= ends[1];
}

static int64_t pop(void) {
  if (is_empty(job.pe)) return NO_TASK;
  int64_t task = NO_TASK;
  lock(job.pe);
  if (!is_empty(job.pe)) {
    const int64_t bottom = load(&deque->bottom, job.pe) - 1;
    task = load(&deque->tasks[bottom % CAPACITY], job.pe);
    store(&deque->bottom, job.pe, bottom);
  }
  unlock(job.pe);
  return task;
}

static int64_t steal(int victim) {
  if (is_empty(victim)) return NO_TASK;
  int64_t task = NO_TASK;
  int64_t top = 0;
  lock(victim);
  if (BUG == 5 || !is_empty(victim)) {
    top = load(&deque->top, victim);
    task = load(&deque->tasks[top % CAPACITY], victim);
    ++top;
    check(dmapp_put_nbi(&deque->top, heap, victim, &top, 1, DMAPP_QW));
    if (BUG != 8) check(dmapp_gsync_wait());
  }
  unlock(victim);
  check(dmapp_gsync_wait());
  return task;
}

/* ---- The work ---- */

static int next_victim(void) {
  static uint64_t state;
  state = state * 6364136223846793005U + 2 * (uint64_t)job.pe + 1;
  return (job.pe + 1 + (int)((state >> 33) % (uint64_t)(job.npes - 1))) % job.npes;
}

static void run(int64_t task) {
  const int64_t earlier_runs = fetch_add(&ledger->runs[task], HOME, 1);
  assert(earlier_runs == 0);
  const int has_children = 2 * task < TASKS;
  if (BUG == 7) fetch_add(&ledger->open, HOME, -1);
  if (has_children) {
    fetch_add(&ledger->open, HOME, 2);
    push(job.pe, 2 * task);
    /* The second goes to a neighbour, so that the work spreads faster than by stealing alone. */
    push(task < job.npes ? (job.pe + 1) % job.npes : job.pe, 2 * task + 1);
  }
  if (BUG != 7) fetch_add(&ledger->open, HOME, -1);
}

static int64_t work(void) {
  int64_t done = 0;
  for (;;) {
    int64_t task = pop();
    if (task == NO_TASK) task = steal(next_victim());
    if (task != NO_TASK) {
      run(task);
      ++done;
    } else if (load(&ledger->open, HOME) == 0) {
      return done;
    }
  }
}

/* A PE that has left the pool goes on to use the results. */
static void check_results(void) {
  int64_t runs[TASKS];
  check(dmapp_get(runs, ledger->runs, heap, HOME, TASKS, DMAPP_QW));
  for (int task = 1; task < TASKS; ++task) assert(runs[task] == 1);
}

/* It stands for the time that the reading takes. */
static int64_t read_input(void) {
  usleep(20000);
  return 1;
}

int main(void) {
  start();
  if (job.npes < 2) {
    fprintf(stderr, "pool needs at least 2 PEs\n");
    return 2;
  }
  deque = allocate(sizeof *deque);
  ledger = allocate(sizeof *ledger);
  ledger->open = 1;
  PMI_Barrier();
  if (BUG == 6) memset(deque, 0, sizeof *deque);
  if (job.pe == HOME) push(job.npes - 1, read_input());
  PMI_Barrier();

  const int64_t done = work();
  check_results();
  printf("PE %d has run %ld of %d tasks\n", job.pe, (long)done, TASKS - 1);
  PMI_Barrier();
  return dmapp_finalize();
}
