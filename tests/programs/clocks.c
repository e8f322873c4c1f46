/* Prints what each clock makes of a sleep of 20 ms, in ms and as the host's time over its own; then how long
 * a wait with a deadline 20 ms ahead really takes. */
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static double seconds_of(struct timespec time) {
  return (double)(time.tv_sec % 1000000) + (double)time.tv_nsec / 1e9;
}

static double host(void) {
  struct timespec time;
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return seconds_of(time);
}

static double read_clock(int which) {
  const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_MONOTONIC_RAW};
  struct timespec time;
  struct timeval day;
  if (which < 3) return clock_gettime(clocks[which], &time), seconds_of(time);
  return gettimeofday(&day, NULL), seconds_of((struct timespec){day.tv_sec, day.tv_usec * 1000});
}

int main(void) {
  for (int which = 0; which < 4; ++which) {
    /* The host's readings enclose the clock's, so a busy host can only raise the ratio. */
    const double host_begin = host();
    const double begin = read_clock(which);
    usleep(20000);
    const double taken = read_clock(which) - begin;
    printf("clock %f %f\n", taken * 1e3, (host() - host_begin) / taken);
  }
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  const double begin = host();
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += (deadline.tv_nsec + 20000000) / 1000000000;
  deadline.tv_nsec = (deadline.tv_nsec + 20000000) % 1000000000;
  pthread_mutex_lock(&mutex);
  pthread_cond_timedwait(&condition, &mutex, &deadline);
  printf("wait %f\n", (host() - begin) * 1e3);
  return 0;
}
