/* What clock_calls.c needs of the clock that simulated_clock.c gives the program. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "next_function.h"

#define INTERNAL __attribute__((visibility("hidden")))

enum { NANOSECONDS = 1000000000 };

/* Whether the clock is modelled at this moment. The other functions are called only for such a clock. */
INTERNAL bool is_modelled(clockid_t clock);
INTERNAL int64_t read_modelled(clockid_t clock);
/* How far the kernel's clock is ahead of the one on which the program has computed this deadline. */
INTERNAL int64_t lag_of_deadline(int64_t deadline);
INTERNAL void note_deadline_passed(int64_t deadline);
/* Gives NOT_MODELLED if the wait is left to the C library. The deadline may be null. */
enum { NOT_MODELLED = -1 };
INTERNAL int wait_for_condition(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                const struct timespec* deadline);

/* These are in clock_calls.c. */
INTERNAL int64_t real_time(clockid_t clock);
INTERNAL struct timespec real_deadline(clockid_t clock, const struct timespec* deadline);

static inline bool is_wall_clock(clockid_t clock) {
  return clock >= 0 && clock <= CLOCK_TAI && clock != CLOCK_PROCESS_CPUTIME_ID &&
         clock != CLOCK_THREAD_CPUTIME_ID;
}

/* False also for a time so far off that it means never. */
static inline bool is_valid_time(const struct timespec* time) {
  return time->tv_sec >= 0 && time->tv_sec <= INT32_MAX * INT64_C(2) && time->tv_nsec >= 0 &&
         time->tv_nsec < NANOSECONDS;
}

static inline int64_t nanoseconds_of(const struct timespec* time) {
  return (int64_t)time->tv_sec * NANOSECONDS + time->tv_nsec;
}

static inline struct timespec timespec_of(int64_t nanoseconds) {
  return (struct timespec){nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
}
