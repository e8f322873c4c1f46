/* Stands in for pthreads and the threads of C11, for all of the process, and tells the checker what they
 * order. */
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

#include "next_function.h"
#include "rma_runtime.h"

void* __real_malloc(size_t bytes);
void __real_free(void* block);

/* ---- A thread's life ---- */

struct birth {
  void* (*start)(void*);
  void* argument;
  uint64_t object;
};

static int copy_first(struct dl_phdr_info* module, size_t size, void* first) {
  (void)size;
  *(struct dl_phdr_info*)first = *module;
  return 1;
}

void gnisim_rma_recycle_stack(const void* frame) {
  static _Thread_local struct {
    void* start;
    size_t bytes;
  } stack __attribute__((tls_model("initial-exec")));
  pthread_attr_t attributes;
  if (stack.start == NULL && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &stack.start, &stack.bytes);
    pthread_attr_destroy(&attributes);
  }
  const size_t below = frame != NULL ? (uintptr_t)frame - (uintptr_t)stack.start : stack.bytes;
  if (below <= stack.bytes) gnisim_rma_recycle(0, stack.start, below);
  /* The executable comes first. A note may unwind, which must not happen inside the walk. */
  struct dl_phdr_info program;
  dl_iterate_phdr(copy_first, &program);
  for (int index = 0; index < program.dlpi_phnum; ++index) {
    if (program.dlpi_phdr[index].p_type == PT_TLS)
      gnisim_rma_recycle(0, program.dlpi_tls_data, program.dlpi_phdr[index].p_memsz);
  }
}

static uint64_t end_of(pthread_t thread) { return gnisim_mix(1, thread); }

static pthread_key_t end_key;

/* It waits for the second round of destructors, so that the program's own come first. */
static void end_thread(void* round) {
  if (round == &end_key) return (void)pthread_setspecific(end_key, &end_key + 1);
  release(end_of(pthread_self()));
  gnisim_rma_end_thread();
}

static void make_end_key(void) { pthread_key_create(&end_key, end_thread); }

static void* start_thread(void* argument) {
  const struct birth birth = *(struct birth*)argument;
  __real_free(argument);
  gnisim_rma_note(GNISIM_NOTE_START_THREAD, birth.object);
  /* The stack may have been that of a thread which nobody has joined. */
  gnisim_rma_recycle_stack(NULL);
  pthread_setspecific(end_key, &end_key);
  return birth.start(birth.argument);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) {
  static _Atomic uint64_t births;
  FIND_NEXT(pthread_create);
  /* The threads of a library such as MPI are left alone until they call the program. */
  if (gnisim_rma_module_at((const void*)start) == FOREIGN) return next(thread, attributes, start, argument);
  struct birth* birth = __real_malloc(sizeof *birth);
  if (birth == NULL) return EAGAIN;
  *birth = (struct birth){start, argument, gnisim_mix(2, ++births)};
  static once_flag has_key = ONCE_FLAG_INIT;
  call_once(&has_key, make_end_key);
  gnisim_rma_expect_thread();
  release(birth->object);
  const int error = next(thread, attributes, start_thread, birth);
  if (error != 0) __real_free(birth);
  return error;
}

/* An int comes back in the register of a pointer, and the C library's own thrd_join reads it from there. */
int thrd_create(thrd_t* thread, thrd_start_t start, void* argument) {
  const int error = pthread_create(thread, NULL, (void* (*)(void*))(void (*)(void))start, argument);
  return error == 0 ? thrd_success : thrd_error;
}

/* ---- Locks, conditions and joins ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define AROUND(name, parameters, arguments, before, after)     \
  int name parameters {                                        \
    FIND_NEXT(name);                                           \
    if (!gnisim_rma_is_program(CALLER)) return next arguments; \
    before;                                                    \
    const int result = next arguments;                         \
    after;                                                     \
    return result;                                             \
  }
#define TAKE(name, parameters, arguments, object) \
  AROUND(name, parameters, arguments, , if (result == 0 || result == EOWNERDEAD) acquire((uintptr_t)(object)))
#define GIVE(name, Lock) AROUND(name, (Lock * lock), (lock), release((uintptr_t)lock), )
#define WAIT(name, parameters, arguments) \
  AROUND(name, parameters, arguments, release((uintptr_t)lock), acquire((uintptr_t)lock))
#define TAKE_IN_TIME(prefix, suffix, Lock, object)                                              \
  TAKE(prefix##suffix, (Lock * lock), (lock), object)                                           \
  TAKE(prefix##try##suffix, (Lock * lock), (lock), object)                                      \
  TAKE(prefix##timed##suffix, (Lock * lock, const struct timespec* time), (lock, time), object) \
  TAKE(prefix##clock##suffix, (Lock * lock, clockid_t clock, const struct timespec* time),      \
       (lock, clock, time), object)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A reader follows only the writers, and a writer the readers too. */
static uintptr_t readers_of(pthread_rwlock_t* lock) { return (uintptr_t)lock + 1; }
static uintptr_t after_readers(pthread_rwlock_t* lock) { return acquire(readers_of(lock)), (uintptr_t)lock; }

TAKE_IN_TIME(pthread_mutex_, lock, pthread_mutex_t, lock)
TAKE_IN_TIME(pthread_rwlock_, rdlock, pthread_rwlock_t, lock)
TAKE_IN_TIME(pthread_rwlock_, wrlock, pthread_rwlock_t, after_readers(lock))
TAKE_IN_TIME(sem_, wait, sem_t, lock)
TAKE(pthread_spin_lock, (pthread_spinlock_t * lock), (lock), lock)
TAKE(pthread_spin_trylock, (pthread_spinlock_t * lock), (lock), lock)
TAKE(mtx_lock, (mtx_t * lock), (lock), lock)
TAKE(mtx_trylock, (mtx_t * lock), (lock), lock)
TAKE(mtx_timedlock, (mtx_t * lock, const struct timespec* time), (lock, time), lock)
GIVE(pthread_mutex_unlock, pthread_mutex_t)
GIVE(pthread_spin_unlock, pthread_spinlock_t)
GIVE(mtx_unlock, mtx_t)
GIVE(sem_post, sem_t)
AROUND(pthread_rwlock_unlock, (pthread_rwlock_t * lock), (lock),
       release(lock->__data.__cur_writer == gettid() ? (uintptr_t)lock : readers_of(lock)), )

WAIT(pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t* lock), (condition, lock))
WAIT(pthread_cond_timedwait, (pthread_cond_t * condition, pthread_mutex_t* lock, const struct timespec* time),
     (condition, lock, time))
WAIT(pthread_cond_clockwait,
     (pthread_cond_t * condition, pthread_mutex_t* lock, clockid_t clock, const struct timespec* time),
     (condition, lock, clock, time))
WAIT(cnd_wait, (cnd_t * condition, mtx_t* lock), (condition, lock))
WAIT(cnd_timedwait, (cnd_t * condition, mtx_t* lock, const struct timespec* time), (condition, lock, time))
AROUND(pthread_once, (pthread_once_t * once, void (*routine)(void)), (once, routine), ,
       (release((uintptr_t)once), acquire((uintptr_t)once)))

TAKE(pthread_join, (pthread_t thread, void** value), (thread, value), end_of(thread))
TAKE(pthread_tryjoin_np, (pthread_t thread, void** value), (thread, value), end_of(thread))
TAKE(pthread_timedjoin_np, (pthread_t thread, void** value, const struct timespec* time),
     (thread, value, time), end_of(thread))
TAKE(thrd_join, (thrd_t thread, int* value), (thread, value), end_of(thread))

/* ---- Barriers ---- */

/* A thread that is slow to leave a round must not follow what a fast one has done before the next. */
static struct rounds {
  pthread_barrier_t* _Atomic barrier;
  unsigned threads;
  _Atomic uint64_t arrivals;
} all_rounds[256];

static struct rounds* rounds_of(const pthread_barrier_t* barrier) {
  return &all_rounds[gnisim_mix(0, (uintptr_t)barrier) >> 56];
}

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                         unsigned threads) {
  FIND_NEXT(pthread_barrier_init);
  const int error = next(barrier, attributes, threads);
  struct rounds* rounds = rounds_of(barrier);
  pthread_barrier_t* owner = NULL;
  /* One that finds its place taken does without rounds. */
  if (error == 0 && (atomic_compare_exchange_strong(&rounds->barrier, &owner, barrier) || owner == barrier)) {
    rounds->threads = threads;
    rounds->arrivals = 0;
  }
  return error;
}

int pthread_barrier_wait(pthread_barrier_t* barrier) {
  FIND_NEXT(pthread_barrier_wait);
  struct rounds* rounds = rounds_of(barrier);
  const uint64_t round = rounds->barrier == barrier ? rounds->arrivals++ / rounds->threads % 2 : 0;
  if (!gnisim_rma_is_program(CALLER)) return next(barrier);
  release((uintptr_t)barrier + round);
  const int result = next(barrier);
  acquire((uintptr_t)barrier + round);
  return result;
}
