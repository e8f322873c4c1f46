/* What the benchmarks share. */
#ifndef GNISIM_BENCH_H
#define GNISIM_BENCH_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline int compare_doubles(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) - (*(const double*)left < *(const double*)right);
}

/* Leaves the values sorted. */
static inline double median(double* values, int count) {
  qsort(values, (size_t)count, sizeof *values, compare_doubles);
  return values[count / 2];
}

/* Prints "result NAME NANOSECONDS" for one of `repeats` calls. It takes the best of a few rounds, since the
 * host's noise only ever adds. `finish`, unless NULL, ends each round. */
static inline void measure(const char* name, void (*operation)(size_t), size_t bytes, size_t repeats,
                           void (*finish)(void)) {
  double best = 0;
  for (int round = 0; round < 5; ++round) {
    const double begin = now_ns();
    for (size_t repeat = 0; repeat < repeats; ++repeat) operation(bytes);
    if (finish != NULL) finish();
    const double each = (now_ns() - begin) / (double)repeats;
    if (round == 0 || each < best) best = each;
  }
  if (name != NULL) printf("result %s-%zu %.2f\n", name, bytes, best);
  fflush(stdout);
}

/* The memory that the process has for itself, page tables included. */
static inline long own_kilobytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  if (status == NULL) abort();
  long total = 0;
  for (char line[256]; fgets(line, sizeof line, status) != NULL;) {
    if (strncmp(line, "RssAnon:", 8) == 0 || strncmp(line, "VmPTE:", 6) == 0)
      total += strtol(strchr(line, ':') + 1, NULL, 10);
  }
  fclose(status);
  return total;
}

#ifndef PEER
#include <dmapp.h>
#include <pmi.h>

static inline void check(int code) {
  if (code != 0) abort();
}

static inline dmapp_jobinfo_t start_dmapp(void) {
  dmapp_jobinfo_t job;
  check(dmapp_init(NULL, NULL));
  check(dmapp_get_jobinfo(&job));
  return job;
}
#endif

#endif
