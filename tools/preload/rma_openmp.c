/* What OpenMP's regions, barriers and tasks order, and the tool interface by which LLVM's runtime tells of
 * them. rma_gomp.c hears the same from GCC's. A wait for tasks follows all that have ended in the process. */
#include <sched.h>
#include <stdatomic.h>

#include "rma_runtime.h"

enum family { FORK = 16, REGION_END, BARRIER, TASKS };
enum { NESTING_MAX = 8 };

static _Thread_local struct {
  struct {
    uint64_t region;
    uint64_t barriers;
  } teams[NESTING_MAX];
  unsigned depth;
} self __attribute__((tls_model("initial-exec")));

#define TEAM (self.teams[self.depth % NESTING_MAX])

uint64_t gnisim_rma_fork(void) {
  static _Atomic uint64_t last;
  const uint64_t number = ++last;
  release(gnisim_mix(FORK, number));
  return number;
}

void gnisim_rma_enter_region(uint64_t region) {
  ++self.depth;
  TEAM.region = region;
  TEAM.barriers = 0;
  acquire(gnisim_mix(FORK, region));
}

void gnisim_rma_leave_region(void) {
  release(gnisim_mix(REGION_END, TEAM.region));
  --self.depth;
}

void gnisim_rma_join_region(uint64_t region) {
  acquire(gnisim_mix(REGION_END, region));
  gnisim_rma_await_tasks();
}

uint64_t gnisim_rma_region(void) { return TEAM.region; }

static uint64_t barrier_object(void) {
  return gnisim_mix(gnisim_mix(BARRIER, TEAM.region), TEAM.barriers % 2);
}

void gnisim_rma_enter_barrier(void) { release(barrier_object()); }

void gnisim_rma_leave_barrier(void) {
  acquire(barrier_object());
  ++TEAM.barriers;
  gnisim_rma_await_tasks();
}

static atomic_bool has_tasks;

void gnisim_rma_begin_task(uint64_t task, bool has_dependences) {
  has_tasks = true;
  acquire(gnisim_mix(FORK, task));
  if (has_dependences) gnisim_rma_await_tasks();
}

void gnisim_rma_end_task(void) { release(TASKS); }

void gnisim_rma_await_tasks(void) {
  if (has_tasks) acquire(TASKS);
}

/* ---- The tool interface of OpenMP 5, whose numbers and signatures the standard fixes ---- */

#define UNUSED __attribute__((unused))

enum { SCOPE_BEGIN = 1, INITIAL_TASK = 1, TASKWAIT_REGION = 5, TASKGROUP_REGION = 6, REDUCTION_REGION = 7 };
enum { TASK_COMPLETE = 1, TASK_CANCEL = 3, TASK_DETACH = 4 };
/* The data of a task is its number, shifted left, with these. */
enum { IS_UNSTARTED = 1, HAS_DEPENDENCES = 2, TASK_FLAG_BITS = 2 };

static void on_parallel_begin(uint64_t* task UNUSED, const void* frame UNUSED, uint64_t* region) {
  *region = gnisim_rma_fork();
}

static void on_parallel_end(const uint64_t* region) { gnisim_rma_join_region(*region); }

static void on_implicit_task(int endpoint, const uint64_t* region, uint64_t* task UNUSED,
                             unsigned threads UNUSED, unsigned index UNUSED, int flags) {
  if ((flags & INITIAL_TASK) != 0) return;
  endpoint == SCOPE_BEGIN ? gnisim_rma_enter_region(*region) : gnisim_rma_leave_region();
}

static void on_sync_region(int kind, int endpoint) {
  if (kind == TASKWAIT_REGION || kind == TASKGROUP_REGION) {
    if (endpoint != SCOPE_BEGIN) gnisim_rma_await_tasks();
  } else if (kind != REDUCTION_REGION) {
    endpoint == SCOPE_BEGIN ? gnisim_rma_enter_barrier() : gnisim_rma_leave_barrier();
  }
}

static void on_task_create(uint64_t* parent UNUSED, const void* frame UNUSED, uint64_t* task,
                           int flags UNUSED, int has_dependences) {
  *task = gnisim_rma_fork() << TASK_FLAG_BITS | IS_UNSTARTED | (has_dependences != 0 ? HAS_DEPENDENCES : 0);
}

static void on_task_schedule(uint64_t* prior UNUSED, int status, uint64_t* next) {
  if (status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH) gnisim_rma_end_task();
  if (next == NULL || (*next & IS_UNSTARTED) == 0) return;
  *next &= ~(uint64_t)IS_UNSTARTED;
  gnisim_rma_begin_task(*next >> TASK_FLAG_BITS, (*next & HAS_DEPENDENCES) != 0);
}

/* The runtime tells of a release only after it, so the next owner of the lock waits here until it has. */
static _Atomic uint64_t held[256];

static void on_mutex_acquired(int kind UNUSED, uint64_t lock) {
  _Atomic uint64_t* slot = &held[gnisim_mix(0, lock) >> 56];
  for (uint64_t owner = 0; !atomic_compare_exchange_strong(slot, &owner, lock) && owner == lock; owner = 0)
    sched_yield();
  acquire(lock);
}

static void on_mutex_released(int kind UNUSED, uint64_t lock) {
  release(lock);
  atomic_compare_exchange_strong(&held[gnisim_mix(0, lock) >> 56], &lock, 0);
}

typedef void (*callback)(void);

static int start_tool(callback (*look_up)(const char*)) {
  int (*set)(int, callback) = (int (*)(int, callback))look_up("ompt_set_callback");
  set(3, (callback)on_parallel_begin);
  set(4, (callback)on_parallel_end);
  set(5, (callback)on_task_create);
  set(6, (callback)on_task_schedule);
  set(7, (callback)on_implicit_task);
  set(17, (callback)on_mutex_released);
  set(23, (callback)on_sync_region);
  set(27, (callback)on_mutex_acquired);
  return 1;
}

static void end_tool(void) {}

/* A tool of the program's own goes first. */
__attribute__((weak)) void* ompt_start_tool(void) {
  static struct {
    int (*start)(callback (*)(const char*));
    void (*end)(void);
    uint64_t data;
  } tool = {start_tool, end_tool, 0};
  return &tool;
}
