/* Preloaded under --timing: makes the program's clocks read modelled time.
 *
 * A PE's clocks are slow from just before main, from an origin that the whole job shares. Some libraries wait
 * for a clock to advance while they load, and MPI loads many in MPI_Init. So a process with MPI keeps real
 * time until libugni says otherwise, as does one that is no PE, such as a launcher. */
#include <stdatomic.h>
#include <stdlib.h>

#include "program_clock.h"

static atomic_bool is_slow;
static int64_t origin;
static double scale = 1;
/* How far each clock is ahead of the monotonic one. */
static int64_t leads[CLOCK_TAI + 1];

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

__attribute__((constructor)) static void on_load(void) {
  const char* setting = getenv("GNISIM_CLOCK");
  if (setting == NULL || getenv("GNISIM_PE") == NULL || dlsym(RTLD_DEFAULT, "PMPI_Init") != NULL) return;
  char* rest = NULL;
  const int64_t from = strtoll(setting, &rest, 10);
  const int64_t thousandths = strtoll(rest, NULL, 10);
  if (thousandths > 0) stretch(from, (double)thousandths / 1000);
}

void gnisim_clock_stretch(double by) {
  static atomic_flag asked = ATOMIC_FLAG_INIT;
  if (!is_slow && !atomic_flag_test_and_set(&asked)) stretch(real_time(CLOCK_MONOTONIC), by);
}

void gnisim_clock_release(void) { is_slow = 0; }

/* How far the modelled time is behind the host's `now`. */
static int64_t lag_at(int64_t now) { return now - origin - (int64_t)((double)(now - origin) / scale); }

bool is_modelled(clockid_t clock) { return is_slow && is_wall_clock(clock); }

int64_t read_modelled(clockid_t clock) {
  const int64_t now = real_time(CLOCK_MONOTONIC);
  return now - lag_at(now) + leads[clock];
}

/* All clocks lag alike. */
int64_t lag_of_deadline(int64_t deadline) {
  (void)deadline;
  return lag_at(real_time(CLOCK_MONOTONIC));
}

/* A wait lasts as long in real time as the program has asked for, so the slow clock is left behind. */
void note_deadline_passed(int64_t deadline) { (void)deadline; }

int clock_nanosleep(clockid_t clock, int flags, const struct timespec* time, struct timespec* left) {
  FIND_NEXT(clock_nanosleep);
  const struct timespec real = (flags & TIMER_ABSTIME) != 0 ? real_deadline(clock, time) : *time;
  return next(clock, flags, &real, left);
}

int wait_for_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, const struct timespec* deadline) {
  (void)condition, (void)mutex, (void)deadline;
  return NOT_MODELLED;
}
