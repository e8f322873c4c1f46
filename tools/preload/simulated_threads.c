/* Preloaded in a simulated run: keeps a program's threads, and their waits for each other, inside the turns.
 *
 * A thread that is started in a turn takes turns from its start. A lock is tried until it is free, and a
 * condition or a join is looked at until it has come, with the turn given up in between. So the seed decides
 * who gets a lock, those of gnisim's own libraries included. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "simulated_thread.h"
#ifdef GNISIM_STATIC
#include "nic_sim/host/thread_functions.h"
#endif

/* A thread's interest in a lock or a condition, or the thread itself for as long as it takes turns. */
struct entry {
  const volatile void* object;
  atomic_bool is_signalled;
  struct entry* next;
};

/* Oldest first. Threads that take no turns signal conditions too. */
static struct entry* _Atomic entries;
static atomic_flag are_entries_in_use = ATOMIC_FLAG_INIT;
/* It is allocated, since a thread may end by a bare system call, without taking it out. */
static _Thread_local struct entry* own_life __attribute__((tls_model("initial-exec")));
/* Until then all is left to the C library, so the locks inside an MPI cost nothing. */
static atomic_bool has_siblings;

static void lock_entries(void) {
  while (atomic_flag_test_and_set(&are_entries_in_use)) continue;
}
static void unlock_entries(void) { atomic_flag_clear(&are_entries_in_use); }

static void forget_threads(void) {
  entries = NULL;
  has_siblings = false;
  unlock_entries();
}
__attribute__((constructor)) static void hook_fork(void) { pthread_atfork(NULL, NULL, forget_threads); }

static void add(struct entry* entry) {
  lock_entries();
  struct entry* last = entries;
  while (last != NULL && last->next != NULL) last = last->next;
  last != NULL ? (void)(last->next = entry) : (void)(entries = entry);
  unlock_entries();
}

static void take_out(struct entry* entry) {
  lock_entries();
  if (entries == entry) entries = entry->next;
  for (struct entry* other = entries; other != NULL; other = other->next) {
    if (other->next == entry) other->next = entry->next;
  }
  unlock_entries();
}

enum effect { NONE, SIGNAL_ONE, SIGNAL_ALL };

/* Whether any entry of the object had yet to be signalled. */
static bool visit(const volatile void* object, enum effect effect) {
  bool has_found = false;
  if (entries == NULL) return false;
  lock_entries();
  for (struct entry* entry = entries; entry != NULL && (!has_found || effect == SIGNAL_ALL);
       entry = entry->next) {
    if (entry->object != object || entry->is_signalled) continue;
    has_found = true;
    entry->is_signalled = effect != NONE;
  }
  unlock_entries();
  return has_found;
}

static bool is_among_siblings(void) {
  return has_siblings && is_in_simulated_code() && turns->count_call_among_siblings();
}

/* ---- A thread's life ---- */

struct birth {
  void* (*start)(void*);
  void* argument;
  uint32_t ordinal;
};

static void end_life(void) {
  if (own_life == NULL) return;
  take_out(own_life);
  free(own_life);
  own_life = NULL;
}

static void* start_in_turn(void* argument) {
  /* It lies on the stack of the thread that waits for this one to be seated. */
  const struct birth birth = *(const struct birth*)argument;
  own_life = calloc(1, sizeof *own_life);
  if (own_life != NULL) {
    own_life->object = (const void*)pthread_self();
    add(own_life);
  }
  turns->start_thread(birth.ordinal);
  if (!takes_turns()) end_life();
  return birth.start(birth.argument);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) {
  FIND_NEXT(pthread_create);
  if (!is_in_simulated_code()) return next(thread, attributes, start, argument);
  has_siblings = true;
  struct birth birth = {start, argument, turns->expect_thread()};
  turns->keep_turn(true);
  const int error = next(thread, attributes, start_in_turn, &birth);
  if (error == 0) turns->await_thread(birth.ordinal);
  turns->keep_turn(false);
  return error;
}

void note_sibling(void) { has_siblings = true; }

void gnisim_simulation_leave(void) {
  end_life();
  turns->wake_siblings();
}

int pthread_join(pthread_t thread, void** result) {
  FIND_NEXT(pthread_join);
  if (!is_among_siblings() || pthread_equal(thread, pthread_self())) return next(thread, result);
  while (visit((const void*)thread, NONE)) {
    if (pthread_tryjoin_np(thread, result) == 0) return visit((const void*)thread, SIGNAL_ALL), 0;
    turns->await_sibling(GNISIM_NEVER, true);
  }
  /* All that is left of the thread is its exit, which the turn outlasts. */
  const struct timespec soon = timespec_of(real_time(CLOCK_REALTIME) + NANOSECONDS / 10);
  turns->keep_turn(true);
  const int error = pthread_timedjoin_np(thread, result, &soon);
  turns->keep_turn(false);
  return error == ETIMEDOUT ? next(thread, result) : error;
}

/* ---- Locks ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): Lock is a type */
#define TAKE(name, attempt, Lock, is_own)                                               \
  int name(Lock* lock) {                                                                \
    FIND_NEXT(name);                                                                    \
    if (!is_among_siblings() || (is_own)) return next(lock);                            \
    int error = attempt(lock);                                                          \
    if (error != EBUSY) return error;                                                   \
    struct entry interest = {.object = lock};                                           \
    add(&interest);                                                                     \
    while ((error = attempt(lock)) == EBUSY) turns->await_sibling(GNISIM_NEVER, false); \
    take_out(&interest);                                                                \
    return error;                                                                       \
  }

/* A thread that polls under a lock would else always have it again when its turn ends. */
#define GIVE_BACK(name, Lock)                                        \
  int name(Lock* lock) {                                             \
    FIND_NEXT(name);                                                 \
    const bool is_in_turn = is_among_siblings();                     \
    const int error = next(lock);                                    \
    if (is_in_turn && visit(lock, NONE)) turns->yield_to_siblings(); \
    return error;                                                    \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

static bool is_own_mutex(const pthread_mutex_t* mutex) {
  return mutex->__data.__owner != 0 && mutex->__data.__owner == gettid();
}

TAKE(pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_t, is_own_mutex(lock))
TAKE(pthread_spin_lock, pthread_spin_trylock, pthread_spinlock_t, false)
TAKE(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_t, false)
TAKE(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_t, lock->__data.__cur_writer == gettid())
GIVE_BACK(pthread_mutex_unlock, pthread_mutex_t)
GIVE_BACK(pthread_spin_unlock, pthread_spinlock_t)
GIVE_BACK(pthread_rwlock_unlock, pthread_rwlock_t)

/* ---- Semaphores ----
 * A signal handler may post, so these keep off the list. */

static atomic_int semaphore_waiters;

static void end_semaphore_wait(void* unused) { (void)unused, --semaphore_waiters; }

int sem_wait(sem_t* semaphore) {
  FIND_NEXT(sem_wait);
  if (!is_among_siblings()) return next(semaphore);
  volatile int result = 0;
  ++semaphore_waiters;
  pthread_cleanup_push(end_semaphore_wait, NULL);
  while ((result = sem_trywait(semaphore)) != 0 && errno == EAGAIN) {
    if (turns->await_sibling(GNISIM_NEVER, true)) continue;
    errno = EINTR;
    break;
  }
  pthread_cleanup_pop(1);
  return result;
}

int sem_post(sem_t* semaphore) {
  FIND_NEXT(sem_post);
  const bool is_in_turn = is_among_siblings();
  const int result = next(semaphore);
  if (is_in_turn && semaphore_waiters != 0) turns->yield_to_siblings();
  return result;
}

/* ---- Conditions ---- */

struct condition_wait {
  struct entry interest;
  pthread_mutex_t* mutex;
  int error;
};

static void end_condition_wait(void* argument) {
  struct condition_wait* wait = argument;
  take_out(&wait->interest);
  wait->error = pthread_mutex_lock(wait->mutex);
}

int wait_for_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, const struct timespec* deadline) {
  const bool is_between_processes = (condition->__data.__wrefs & 1) != 0;
  if (is_between_processes || (deadline != NULL && !is_valid_time(deadline)) || !is_among_siblings())
    return NOT_MODELLED;
  const int64_t end = deadline != NULL ? simulated_time_of(nanoseconds_of(deadline)) : GNISIM_NEVER;
  struct condition_wait wait = {{.object = condition}, mutex, 0};
  add(&wait.interest);
  wait.error = pthread_mutex_unlock(mutex);
  if (wait.error != 0) return take_out(&wait.interest), wait.error;
  pthread_cleanup_push(end_condition_wait, &wait);
  while (!wait.interest.is_signalled && turns->now() < end) turns->await_sibling(end, true);
  pthread_cleanup_pop(1);
  return wait.error != 0 || wait.interest.is_signalled ? wait.error : ETIMEDOUT;
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  FIND_NEXT(pthread_cond_wait);
  const int error = wait_for_condition(condition, mutex, NULL);
  return error != NOT_MODELLED ? error : next(condition, mutex);
}

#define SIGNAL(name, effect)                                            \
  int name(pthread_cond_t* condition) {                                 \
    FIND_NEXT(name);                                                    \
    const bool is_in_turn = is_among_siblings();                        \
    if (visit(condition, effect) && is_in_turn) turns->wake_siblings(); \
    return next(condition);                                             \
  }

SIGNAL(pthread_cond_signal, SIGNAL_ONE)
SIGNAL(pthread_cond_broadcast, SIGNAL_ALL)
