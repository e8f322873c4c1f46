/* The calls that GCC makes of its OpenMP runtime. The linker sends them here, and takes this from the archive
 * only for a program that has any. Arguments that mean nothing here are passed on as words. */
#include "rma_runtime.h"
#include "words.h"

int omp_get_num_threads(void);
int omp_in_final(void);
void* __real_memcpy(void* to, const void* from, size_t bytes);

/* ---- Regions ---- */

struct region {
  /* The runtime looks for a region's reductions in the first word of its data. */
  word reductions;
  void (*body)(void*);
  void* data;
  uint64_t number;
};

static void run_region(void* argument) {
  const struct region* region = argument;
  gnisim_rma_enter_region(region->number);
  region->body(region->data);
  gnisim_rma_leave_region();
}

#define REGION(name, count, has_reductions)                                                                 \
  word __real_GOMP_##name(void (*body)(void*), void* data, TAKES_##count);                                  \
  word __wrap_GOMP_##name(void (*body)(void*), void* data, TAKES_##count) {                                 \
    struct region region = {(has_reductions) ? *(word*)data : NULL, body, data, gnisim_rma_begin_region()}; \
    word result = __real_GOMP_##name(run_region, &region, WORDS_##count);                                   \
    gnisim_rma_join_region(region.number);                                                                  \
    return result;                                                                                          \
  }

REGION(parallel, 2, false)
REGION(parallel_reductions, 2, true)
REGION(parallel_sections, 3, false)
REGION(parallel_loop_static, 6, false)
REGION(parallel_loop_dynamic, 6, false)
REGION(parallel_loop_guided, 6, false)
REGION(parallel_loop_nonmonotonic_dynamic, 6, false)
REGION(parallel_loop_nonmonotonic_guided, 6, false)
REGION(parallel_loop_runtime, 5, false)
REGION(parallel_loop_nonmonotonic_runtime, 5, false)
REGION(parallel_loop_maybe_nonmonotonic_runtime, 5, false)

/* ---- Barriers, and what one thread does at a time ---- */

#define AROUND(name, before, after)            \
  word __real_GOMP_##name(TAKES_4);            \
  word __wrap_GOMP_##name(TAKES_4) {           \
    before;                                    \
    word result = __real_GOMP_##name(WORDS_4); \
    after;                                     \
    return result;                             \
  }
#define BARRIER(name) AROUND(name, gnisim_rma_enter_barrier(), gnisim_rma_leave_barrier())
#define EXCLUSIVE(start, end, object) AROUND(start, , acquire(object)) AROUND(end, release(object), )

enum object { CRITICAL = 32, ATOMIC, ORDERED, COPY };
static uint64_t of_team(enum object object) { return gnisim_mix(object, gnisim_rma_region()); }

BARRIER(barrier)
BARRIER(barrier_cancel)
BARRIER(loop_end)
BARRIER(loop_end_cancel)
BARRIER(sections_end_cancel)
BARRIER(sections_end)
BARRIER(workshare_task_reduction_unregister)
EXCLUSIVE(critical_start, critical_end, CRITICAL)
EXCLUSIVE(critical_name_start, critical_name_end, (uintptr_t)a)
EXCLUSIVE(atomic_start, atomic_end, ATOMIC)
EXCLUSIVE(ordered_start, ordered_end, of_team(ORDERED))
EXCLUSIVE(doacross_wait, doacross_post, of_team(ORDERED))
EXCLUSIVE(doacross_ull_wait, doacross_ull_post, of_team(ORDERED))
EXCLUSIVE(single_copy_start, single_copy_end, of_team(COPY))
AROUND(taskwait, , gnisim_rma_await_tasks())
AROUND(taskwait_depend, , gnisim_rma_await_tasks())
AROUND(taskgroup_end, , gnisim_rma_await_tasks())

/* ---- Work that goes to whichever thread asks first ---- */

/* Each gives 0 in its lowest byte if no work is left. */
#define TAKE_WORK(name)                                                                \
  word __real_GOMP_##name(TAKES_8);                                                    \
  word __wrap_GOMP_##name(TAKES_8) {                                                   \
    word result = __real_GOMP_##name(WORDS_8);                                         \
    if ((uint8_t)(uintptr_t)result != 0) gnisim_rma_share_work(omp_get_num_threads()); \
    return result;                                                                     \
  }
#define SCHEDULE(name) TAKE_WORK(name##_start) TAKE_WORK(name##_next)
#define LOOPS(schedule) SCHEDULE(loop_##schedule) SCHEDULE(loop_ull_##schedule)

SCHEDULE(sections)
LOOPS(dynamic)
LOOPS(guided)
LOOPS(nonmonotonic_dynamic)
LOOPS(nonmonotonic_guided)
LOOPS(maybe_nonmonotonic_runtime)

/* ---- Tasks ---- */

enum {
  DEPEND_FLAG = 1 << 3,
  IF_FLAG = 1 << 10,
  NOGROUP_FLAG = 1 << 11,
  REDUCTION_FLAG = 1 << 12,
  DETACH_FLAG = 1 << 13
};

/* It lies before the task's own data. */
struct task {
  /* The runtime reads and writes a loop's bounds and reductions, and an event, at the start of what it is
   * given. */
  word first_words[3];
  void (*body)(void*);
  void (*copy)(void*, void*);
  void* data;
  size_t bytes;
  size_t offset;
  uint64_t number;
  unsigned flags;
  bool is_loop;
  bool is_free;
};

static void copy_task(void* to, void* from) {
  const struct task* task = from;
  void* data = (char*)to + task->offset;
  if ((task->flags & DETACH_FLAG) != 0 && task->data != NULL) *(word*)task->data = task->first_words[0];
  __real_memcpy(to, task, sizeof *task);
  task->copy != NULL ? task->copy(data, task->data) : (void)__real_memcpy(data, task->data, task->bytes);
  /* The copy's constructors come before the task. */
  ((struct task*)to)->number = gnisim_rma_fork();
}

static void run_task(void* argument) {
  const struct task* task = argument;
  void* data = (char*)argument + task->offset;
  if (task->is_loop) __real_memcpy(data, task->first_words, 2 * sizeof(word));
  gnisim_rma_begin_task(task->number, (task->flags & DEPEND_FLAG) != 0, task->is_free);
  task->body(data);
  gnisim_rma_recycle(0, data, task->bytes);
  gnisim_rma_end_task();
}

static size_t alignment_of(size_t own) { return own > _Alignof(struct task) ? own : _Alignof(struct task); }

static struct task describe(void (*body)(void*), void* data, void (*copy)(void*, void*), size_t bytes,
                            size_t alignment, unsigned flags, bool is_loop) {
  const size_t offset = (sizeof(struct task) + alignment - 1) / alignment * alignment;
  word reductions = is_loop && (flags & REDUCTION_FLAG) != 0 ? ((word*)data)[2] : NULL;
  return (struct task){{NULL, NULL, reductions},
                       body,
                       copy,
                       data,
                       bytes,
                       offset,
                       0,
                       flags,
                       is_loop,
                       gnisim_rma_region() != 0 && omp_in_final() == 0};
}

#define TASK_PARAMETERS \
  void (*body)(void*), void *data, void (*copy)(void*, void*), size_t bytes, size_t alignment
#define TASK_ARGUMENTS run_task, &task, copy_task, task.offset + bytes, alignment_of(alignment)

void __real_GOMP_task(TASK_PARAMETERS, bool is_deferrable, unsigned flags, TAKES_3);
void __wrap_GOMP_task(TASK_PARAMETERS, bool is_deferrable, unsigned flags, TAKES_3) {
  struct task task = describe(body, data, copy, bytes, alignment, flags, false);
  task.is_free &= is_deferrable;
  __real_GOMP_task(TASK_ARGUMENTS, is_deferrable, flags, WORDS_3);
}

#define TASKLOOP(name)                                                            \
  void __real_GOMP_##name(TASK_PARAMETERS, unsigned flags, TAKES_5);              \
  void __wrap_GOMP_##name(TASK_PARAMETERS, unsigned flags, TAKES_5) {             \
    struct task task = describe(body, data, copy, bytes, alignment, flags, true); \
    task.is_free &= (flags & IF_FLAG) != 0;                                       \
    __real_GOMP_##name(TASK_ARGUMENTS, flags, WORDS_5);                           \
    if ((flags & NOGROUP_FLAG) == 0) gnisim_rma_await_tasks();                    \
  }

TASKLOOP(taskloop)
TASKLOOP(taskloop_ull)
