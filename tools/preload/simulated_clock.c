/* Preloaded in a simulated run, and linked into static programs: makes the program's clocks, sleeps and
 * yields the simulation's.
 *
 * Only a process with libugni is touched, so launchers and scripts keep real time. A thread that has made no
 * call of uGNI, and was not started in a turn, takes none. Its sleeps are real, and it moves a clock of its
 * own on, so that it never waits for a time that cannot come. */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

#include "simulated_thread.h"

/* A run starts at the first second of 2020, on a machine that has been up for 1,000 seconds. */
static const int64_t calendar_origin = INT64_C(1577836800) * NANOSECONDS;
static const int64_t monotonic_origin = INT64_C(1000) * NANOSECONDS;
enum { OWN_TICK = 1000, NANOSECONDS_PER_MILLISECOND = 1000000 };

const struct gnisim_turns* _Atomic turns;
_Thread_local struct simulated_thread this_thread;
bool is_on_one_host;
static atomic_bool is_simulated;
/* A forked child goes on from here. */
static _Atomic int64_t latest_time;

static bool are_both_set_and_differ(const char* one, const char* other) {
  return getenv(one) != NULL && getenv(other) != NULL && strcmp(getenv(one), getenv(other)) != 0;
}

/* Such a job runs in real time, and its ranks on other hosts may lack this library. */
static bool spans_hosts(void) {
  return are_both_set_and_differ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE") ||
         are_both_set_and_differ("PMI_SIZE", "MPI_LOCALNRANKS");
}

__attribute__((constructor)) static void on_load(void) {
  is_on_one_host = !spans_hosts();
#ifdef GNISIM_STATIC
  is_simulated = is_on_one_host && getenv("GNISIM_CLOCK") != NULL;
#else
  is_simulated = is_on_one_host && dlsym(RTLD_DEFAULT, "GNI_CdmCreate") != NULL;
#endif
}

void gnisim_simulation_join(const struct gnisim_turns* its_turns) {
  turns = its_turns;
  is_simulated = its_turns != NULL;
}

int64_t gnisim_simulation_enter(void) {
  if (gettid() != getpid()) note_sibling();
  return this_thread.own_time;
}

static int64_t later_of(int64_t one, int64_t other) { return one > other ? one : other; }

static int64_t now(void) {
  if (turns != NULL) latest_time = later_of(latest_time, turns->now());
  return is_in_simulated_code() ? latest_time : later_of(latest_time, this_thread.own_time);
}

static int64_t origin_of(clockid_t clock) {
  const bool is_calendar = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
                           clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
  return is_calendar ? calendar_origin : monotonic_origin;
}

/* A condition variable does not tell its clock, but the origins are decades apart. */
static clockid_t clock_of(int64_t deadline) {
  return deadline >= calendar_origin / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

bool is_modelled(clockid_t clock) { return is_simulated && is_wall_clock(clock); }

int64_t read_modelled(clockid_t clock) {
  if (is_in_simulated_code()) {
    turns->count_clock_reading();
  } else {
    this_thread.own_time = now() + OWN_TICK;
  }
  return origin_of(clock) + now();
}

int64_t lag_of_deadline(int64_t deadline) {
  return real_time(clock_of(deadline)) - origin_of(clock_of(deadline)) - now();
}

int64_t simulated_time_of(int64_t deadline) { return deadline - origin_of(clock_of(deadline)); }

void note_deadline_passed(int64_t deadline) {
  const int64_t time = simulated_time_of(deadline);
  if (is_in_simulated_code()) {
    while (!turns->sleep_until(time)) continue;
  } else {
    this_thread.own_time = later_of(this_thread.own_time, time);
  }
}

/* ---- Sleeps ---- */

int clock_nanosleep(clockid_t clock, int flags, const struct timespec* time, struct timespec* left) {
  FIND_NEXT(clock_nanosleep);
  if (!is_modelled(clock) || time == NULL || !is_valid_time(time)) return next(clock, flags, time, left);
  if (is_in_simulated_code()) turns->count_computation();
  const bool is_absolute = (flags & TIMER_ABSTIME) != 0;
  const int64_t end = nanoseconds_of(time) + (is_absolute ? -origin_of(clock) : now());
  struct timespec rest = timespec_of(later_of(end - now(), 0));
  int error = 0;
  if (is_in_simulated_code()) {
    error = turns->sleep_until(end) ? 0 : EINTR;
    rest = timespec_of(later_of(end - now(), 0));
  } else {
    error = next(CLOCK_MONOTONIC, 0, &rest, &rest);
    this_thread.own_time = later_of(this_thread.own_time, error == 0 ? end : end - nanoseconds_of(&rest));
  }
  if (error == EINTR && left != NULL && !is_absolute) *left = rest;
  return error;
}

int nanosleep(const struct timespec* time, struct timespec* left) {
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

int usleep(useconds_t microseconds) {
  const struct timespec time = timespec_of(microseconds * INT64_C(1000));
  return nanosleep(&time, NULL);
}

unsigned sleep(unsigned seconds) {
  struct timespec time = {seconds, 0};
  return nanosleep(&time, &time) == 0 ? 0 : (unsigned)time.tv_sec;
}

int sched_yield(void) {
  FIND_NEXT(sched_yield);
  if (!takes_turns()) return next();
  if (this_thread.mpi_depth == 0) turns->count_empty_poll();
  return 0;
}

/* ---- Waits for descriptors ----
 * A sampling signal that meets the start of one must not end it. Without descriptors it is a sleep. */

static uint32_t samples(void) { return turns != NULL ? turns->samples() : 0; }

#define CALL_PAST_SAMPLES(name, ...)                                          \
  FIND_NEXT(name);                                                            \
  for (;;) {                                                                  \
    const uint32_t before = samples();                                        \
    const int result = next(__VA_ARGS__);                                     \
    if (result != -1 || errno != EINTR || samples() == before) return result; \
  }

int poll(struct pollfd* fds, nfds_t count, int timeout) {
  if (count == 0 && timeout > 0) {
    const struct timespec time = timespec_of((int64_t)timeout * NANOSECONDS_PER_MILLISECOND);
    return nanosleep(&time, NULL);
  }
  CALL_PAST_SAMPLES(poll, fds, count, timeout)
}

int select(int count, fd_set* reading, fd_set* writing, fd_set* failing, struct timeval* timeout) {
  if (count == 0 && timeout != NULL && is_in_simulated_code()) {
    struct timespec time = timespec_of(timeout->tv_sec * NANOSECONDS + timeout->tv_usec * 1000);
    const int result = nanosleep(&time, &time);
    *timeout = result == 0 ? (struct timeval){0, 0} : (struct timeval){time.tv_sec, time.tv_nsec / 1000};
    return result;
  }
  CALL_PAST_SAMPLES(select, count, reading, writing, failing, timeout)
}

int ppoll(struct pollfd* fds, nfds_t count, const struct timespec* timeout, const sigset_t* mask) {
  CALL_PAST_SAMPLES(ppoll, fds, count, timeout, mask)
}

int pselect(int count, fd_set* reading, fd_set* writing, fd_set* failing, const struct timespec* timeout,
            const sigset_t* mask) {
  CALL_PAST_SAMPLES(pselect, count, reading, writing, failing, timeout, mask)
}

int epoll_wait(int fd, struct epoll_event* events, int count, int timeout) {
  CALL_PAST_SAMPLES(epoll_wait, fd, events, count, timeout)
}

int pause(void) { CALL_PAST_SAMPLES(pause) }
