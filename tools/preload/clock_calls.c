/* Stands in for the C library's calls that read a clock, or take a deadline on one. */
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "program_clock.h"

static int read_by_system_call(clockid_t clock, struct timespec* time) {
  return (int)syscall(SYS_clock_gettime, clock, time);
}
static int (*read_real)(clockid_t, struct timespec*) = read_by_system_call;

__attribute__((constructor)) static void find_real_clock(void) {
  FIND_NEXT(clock_gettime);
  read_real = next;
}

int64_t real_time(clockid_t clock) {
  struct timespec time = {0, 0};
  read_real(clock, &time);
  return nanoseconds_of(&time);
}

int gnisim_clock_read_host(struct timespec* time) { return read_real(CLOCK_MONOTONIC, time); }

/* ---- Clocks ---- */

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (!is_modelled(clock)) return read_real(clock, time);
  *time = timespec_of(read_modelled(clock));
  return 0;
}

/* The C library's header promises a first argument, which callers who only want the zone leave out. */
static int read_time_of_day(struct timeval* time, void* zone) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (time != NULL) *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return zone != NULL ? (int)syscall(SYS_gettimeofday, NULL, zone) : 0;
}
int gettimeofday(struct timeval* time, void* zone) __attribute__((alias("read_time_of_day")));

time_t time(time_t* result) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (result != NULL) *result = now.tv_sec;
  return now.tv_sec;
}

int timespec_get(struct timespec* time, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

/* ---- Deadlines ----
 * One that the program has computed from its modelled clock is another time on the kernel's. */

struct timespec real_deadline(clockid_t clock, const struct timespec* deadline) {
  if (!is_modelled(clock) || !is_valid_time(deadline)) return *deadline;
  const int64_t real = nanoseconds_of(deadline) + lag_of_deadline(nanoseconds_of(deadline));
  return timespec_of(real > 0 ? real : 0);
}

/* Semaphores give their error in errno, and the others as the result. */
static int after_wait(int result, clockid_t clock, const struct timespec* deadline) {
  if ((result == ETIMEDOUT || (result == -1 && errno == ETIMEDOUT)) && is_modelled(clock) &&
      is_valid_time(deadline))
    note_deadline_passed(nanoseconds_of(deadline));
  return result;
}

#define WAIT_UNTIL_DEADLINE(name, clock, ...)                  \
  FIND_NEXT(name);                                             \
  const struct timespec real = real_deadline(clock, deadline); \
  return after_wait(next(__VA_ARGS__, &real), clock, deadline)

/* NOLINTBEGIN(bugprone-macro-parentheses): Object is a type */
#define TIMED(name, Object)                                   \
  int name(Object* object, const struct timespec* deadline) { \
    WAIT_UNTIL_DEADLINE(name, CLOCK_REALTIME, object);        \
  }
#define CLOCKED(name, Object)                                                  \
  int name(Object* object, clockid_t clock, const struct timespec* deadline) { \
    WAIT_UNTIL_DEADLINE(name, clock, object, clock);                           \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

TIMED(sem_timedwait, sem_t)
TIMED(pthread_mutex_timedlock, pthread_mutex_t)
CLOCKED(sem_clockwait, sem_t)
CLOCKED(pthread_mutex_clocklock, pthread_mutex_t)

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const struct timespec* deadline) {
  const int error = wait_for_condition(condition, mutex, deadline);
  if (error != NOT_MODELLED) return error;
  WAIT_UNTIL_DEADLINE(pthread_cond_timedwait, CLOCK_REALTIME, condition, mutex);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const struct timespec* deadline) {
  const int error = wait_for_condition(condition, mutex, deadline);
  if (error != NOT_MODELLED) return error;
  WAIT_UNTIL_DEADLINE(pthread_cond_clockwait, clock, condition, mutex, clock);
}

/* C++'s futures and Rust's waits give their deadlines to the kernel in this way. As the C library does, it
 * reads six arguments, however many there are. */
long syscall(long number, ...) {
  FIND_NEXT(syscall);
  long words[6];
  va_list rest;
  va_start(rest, number);
  for (int word = 0; word < 6; ++word) words[word] = va_arg(rest, long);
  va_end(rest);
  if (number != SYS_futex || (words[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET || words[3] == 0)
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  const clockid_t clock = (words[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  const struct timespec* deadline = (const struct timespec*)words[3];
  const struct timespec real = real_deadline(clock, deadline);
  return after_wait((int)next(number, words[0], words[1], words[2], &real, words[4], words[5]), clock,
                    deadline);
}
