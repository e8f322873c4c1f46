/* What OpenMP's regions, barriers and tasks order, and the tool interface by which LLVM's runtime tells of
 * them. rma_gomp.c hears the same from GCC's. A wait for tasks follows all that have ended in the process. */
#include <sched.h>
#include <stdatomic.h>

#include "rma_runtime.h"

enum family { FORK = 16, REGION_END, BARRIER, TASKS, OWN_THREAD };
enum { NESTING_MAX = 8, TASKS_MAX = 32 };

static _Thread_local struct {
  struct {
    uint64_t region;
    uint64_t barriers;
    unsigned chunks;
  } teams[NESTING_MAX];
  unsigned depth;
  /* For each task that it is in: the same, or 0 if it is still that one. */
  uint32_t before_tasks[TASKS_MAX];
  unsigned task_depth;
  bool has_had_strand;
  bool is_bound;
} self __attribute__((tls_model("initial-exec")));

#define TEAM (self.teams[self.depth % NESTING_MAX])

uint64_t gnisim_rma_fork(void) {
  static _Atomic uint64_t last;
  const uint64_t number = ++last;
  release(gnisim_mix(FORK, number));
  return number;
}

/* How many threads have entered each of the latest regions. */
static atomic_int entered[64];

uint64_t gnisim_rma_begin_region(void) {
  const uint64_t region = gnisim_rma_fork();
  entered[region % 64] = 0;
  return region;
}

void gnisim_rma_enter_region(uint64_t region) {
  ++self.depth;
  TEAM.region = region;
  TEAM.barriers = 0;
  TEAM.chunks = 0;
  acquire(gnisim_mix(FORK, region));
  ++entered[region % 64];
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
  TEAM.chunks = 0;
  gnisim_rma_await_tasks();
}

static atomic_bool has_tasks;

/* A strand is a task that counts as a thread. It shares only the stack and the thread's
 * variables with the others that this thread runs, unless it asks which thread that is. */
static uint64_t own_thread(void) { return gnisim_mix(OWN_THREAD, (uintptr_t)&self); }

static uint32_t begin_strand(uint64_t fork, const void* frame) {
  gnisim_rma_recycle_stack(frame);
  release(own_thread());
  const uint32_t former = gnisim_rma_switch_thread(0);
  gnisim_rma_note(GNISIM_NOTE_START_THREAD, gnisim_mix(FORK, fork));
  self.has_had_strand = true;
  self.is_bound = false;
  return former;
}

static void end_strand(uint32_t former, const void* frame) {
  gnisim_rma_recycle_stack(frame);
  release(own_thread());
  gnisim_rma_note(GNISIM_NOTE_END_THREAD, 0);
  gnisim_rma_switch_thread(former);
  self.is_bound = false;
}

void gnisim_rma_bind_to_thread(void) {
  if (!self.has_had_strand || self.is_bound) return;
  self.is_bound = true;
  acquire(own_thread());
}

void gnisim_rma_begin_task(uint64_t task, bool has_dependences, bool is_free) {
  has_tasks = true;
  const bool is_strand = is_free && self.task_depth < TASKS_MAX;
  const uint32_t former = is_strand ? begin_strand(task, __builtin_frame_address(0)) : 0;
  if (self.task_depth++ < TASKS_MAX) self.before_tasks[self.task_depth - 1] = former;
  if (!is_strand) acquire(gnisim_mix(FORK, task));
  if (has_dependences) gnisim_rma_await_tasks();
}

void gnisim_rma_end_task(void) {
  release(TASKS);
  if (self.task_depth == 0 || --self.task_depth >= TASKS_MAX || self.before_tasks[self.task_depth] == 0)
    return;
  end_strand(self.before_tasks[self.task_depth], __builtin_frame_address(0));
}

void gnisim_rma_share_work(int threads) {
  enum { CHUNKS_SHARED = 16, YIELDS_MAX = 10000 };
  if (self.depth == 0 || TEAM.chunks++ >= CHUNKS_SHARED) return;
  for (int yields = 0; entered[TEAM.region % 64] < threads && yields < YIELDS_MAX && gnisim_rma_yield();
       ++yields)
    continue;
  gnisim_rma_yield();
}

void gnisim_rma_await_tasks(void) {
  if (has_tasks) acquire(TASKS);
}

/* ---- The tool interface of OpenMP 5, whose numbers and signatures the standard fixes ---- */

#define UNUSED __attribute__((unused))

enum { SCOPE_BEGIN = 1, INITIAL_TASK = 1, TASKWAIT_REGION = 5, TASKGROUP_REGION = 6, REDUCTION_REGION = 7 };
enum { TASK_COMPLETE = 1, TASK_CANCEL = 3, TASK_DETACH = 4 };
/* The data of a task is its number, shifted left, with these. */
enum { IS_UNSTARTED = 1, HAS_DEPENDENCES = 2, IS_FREE = 4, IS_UNTIED = 8, TASK_FLAG_BITS = 4 };
enum { UNDEFERRED_TASK = 0x08000000, UNTIED_TASK = 0x10000000 };

static int (*get_task_memory)(void** start, size_t* bytes, int block);

static void on_parallel_begin(uint64_t* task UNUSED, const void* frame UNUSED, uint64_t* region) {
  *region = gnisim_rma_begin_region();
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

static void on_task_create(uint64_t* parent UNUSED, const void* frame UNUSED, uint64_t* task, int flags,
                           int has_dependences) {
  *task = gnisim_rma_fork() << TASK_FLAG_BITS | IS_UNSTARTED | (has_dependences != 0 ? HAS_DEPENDENCES : 0) |
          ((flags & UNTIED_TASK) != 0 ? IS_UNTIED : ((flags & UNDEFERRED_TASK) == 0 ? IS_FREE : 0));
}

static void on_task_schedule(const uint64_t* prior, int status, uint64_t* next) {
  const bool has_ended = status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH;
  /* An untied task runs in parts, each of which may be on another thread. */
  if (prior != NULL && (*prior & IS_UNTIED) != 0) {
    release(has_ended ? TASKS : gnisim_mix(FORK, *prior >> TASK_FLAG_BITS));
  } else if (has_ended && prior != NULL && (*prior & IS_UNSTARTED) == 0) {
    void* data = NULL;
    size_t bytes = 0;
    get_task_memory(&data, &bytes, 0);
    gnisim_rma_recycle(0, data, bytes);
    gnisim_rma_end_task();
  }
  if (next != NULL && (*next & IS_UNTIED) != 0) {
    has_tasks = true;
    acquire(gnisim_mix(FORK, *next >> TASK_FLAG_BITS));
    if ((*next & HAS_DEPENDENCES) != 0) gnisim_rma_await_tasks();
  } else if (next != NULL && (*next & IS_UNSTARTED) != 0) {
    *next &= ~(uint64_t)IS_UNSTARTED;
    gnisim_rma_begin_task(*next >> TASK_FLAG_BITS, (*next & HAS_DEPENDENCES) != 0, (*next & IS_FREE) != 0);
  }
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
  get_task_memory = (int (*)(void**, size_t*, int))look_up("ompt_get_task_memory");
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
