/* Preloaded under --timing: makes the program's clocks read modelled time.
 *
 * A PE's clocks are slow from just before main, from an origin that the whole job shares. Some libraries wait
 * for a clock to advance while they load, and MPI loads many in MPI_Init. So a process with MPI keeps real
 * time until libugni says otherwise, as does one that is no PE, such as a launcher. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000 };

static atomic_bool is_slow;
static int64_t origin;
static double scale = 1;
/* How far each clock is ahead of the monotonic one. */
static int64_t leads[CLOCK_TAI + 1];

static int read_by_system_call(clockid_t clock, struct timespec* time) {
  return (int)syscall(SYS_clock_gettime, clock, time);
}
static int (*read_real)(clockid_t, struct timespec*) = read_by_system_call;

static int64_t nanoseconds_of(const struct timespec* time) {
  return (int64_t)time->tv_sec * NANOSECONDS + time->tv_nsec;
}

static int64_t real_time(clockid_t clock) {
  struct timespec time = {0, 0};
  read_real(clock, &time);
  return nanoseconds_of(&time);
}

/* Without the version, older C libraries give the condition variables of 2002. */
static void* find_next(const char* name) {
  void* found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  return found != NULL ? found : dlsym(RTLD_NEXT, name);
}

static void stretch(int64_t from, double by) {
  origin = from;
  scale = by;
  for (clockid_t clock = 0; clock <= CLOCK_TAI; ++clock) {
    const clockid_t fine = clock == CLOCK_REALTIME_COARSE ? CLOCK_REALTIME : clock;
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE)
      leads[clock] = real_time(fine) - real_time(CLOCK_MONOTONIC);
  }
  is_slow = 1;
}

static int is_stretched(clockid_t clock) {
  return is_slow && clock >= 0 && clock <= CLOCK_TAI && clock != CLOCK_PROCESS_CPUTIME_ID &&
         clock != CLOCK_THREAD_CPUTIME_ID;
}

__attribute__((constructor)) static void on_load(void) {
  *(void**)&read_real = find_next("clock_gettime");
  const char* setting = getenv("GNISIM_CLOCK");
  if (setting == NULL || getenv("GNISIM_PE") == NULL || dlsym(RTLD_DEFAULT, "PMPI_Init") != NULL) return;
  char* rest = NULL;
  const int64_t from = strtoll(setting, &rest, 10);
  const int64_t thousandths = strtoll(rest, NULL, 10);
  if (thousandths > 0) stretch(from, (double)thousandths / 1000);
}

/* How far the modelled time is behind the host's `now`. */
static int64_t lag_at(int64_t now) { return now - origin - (int64_t)((double)(now - origin) / scale); }

int gnisim_clock_read_host(struct timespec* time) { return read_real(CLOCK_MONOTONIC, time); }

void gnisim_clock_stretch(double by) {
  static atomic_flag asked = ATOMIC_FLAG_INIT;
  if (!is_slow && !atomic_flag_test_and_set(&asked)) stretch(real_time(CLOCK_MONOTONIC), by);
}

void gnisim_clock_release(void) { is_slow = 0; }

/* ---- Clocks ---- */

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (!is_stretched(clock)) return read_real(clock, time);
  const int64_t now = real_time(CLOCK_MONOTONIC);
  const int64_t modelled = now - lag_at(now) + leads[clock];
  *time = (struct timespec){modelled / NANOSECONDS, modelled % NANOSECONDS};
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
 * One that the program has computed from its slow clock would have passed long ago on the kernel's. */

static struct timespec real_deadline(clockid_t clock, const struct timespec* deadline) {
  struct timespec real = *deadline;
  if (!is_stretched(clock) || real.tv_sec > INT32_MAX * INT64_C(2) || real.tv_nsec < 0 ||
      real.tv_nsec >= NANOSECONDS)
    return real;
  const int64_t shifted = nanoseconds_of(deadline) + lag_at(real_time(CLOCK_MONOTONIC));
  return (struct timespec){shifted / NANOSECONDS, shifted % NANOSECONDS};
}

#define CALL_NEXT(name, ...)                                    \
  static __typeof__(name)* _Atomic next;                        \
  if (next == NULL) next = (__typeof__(name)*)find_next(#name); \
  return next(__VA_ARGS__)

int clock_nanosleep(clockid_t clock, int flags, const struct timespec* time, struct timespec* left) {
  const struct timespec real = (flags & TIMER_ABSTIME) != 0 ? real_deadline(clock, time) : *time;
  CALL_NEXT(clock_nanosleep, clock, flags, &real, left);
}

/* All clocks lag alike, so it does not matter which one the object has. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Object is a type */
#define TIMED(name, Object)                                               \
  int name(Object* object, const struct timespec* deadline) {             \
    const struct timespec real = real_deadline(CLOCK_REALTIME, deadline); \
    CALL_NEXT(name, object, &real);                                       \
  }
#define CLOCKED(name, Object)                                                  \
  int name(Object* object, clockid_t clock, const struct timespec* deadline) { \
    const struct timespec real = real_deadline(clock, deadline);               \
    CALL_NEXT(name, object, clock, &real);                                     \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

TIMED(sem_timedwait, sem_t)
TIMED(pthread_mutex_timedlock, pthread_mutex_t)
CLOCKED(sem_clockwait, sem_t)
CLOCKED(pthread_mutex_clocklock, pthread_mutex_t)

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const struct timespec* deadline) {
  const struct timespec real = real_deadline(CLOCK_REALTIME, deadline);
  CALL_NEXT(pthread_cond_timedwait, condition, mutex, &real);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const struct timespec* deadline) {
  const struct timespec real = real_deadline(clock, deadline);
  CALL_NEXT(pthread_cond_clockwait, condition, mutex, clock, &real);
}
