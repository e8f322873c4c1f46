/* Each PE puts to the next from three places, in rounds, and prints which puts fail as "PE PLACE ROUND".
 * Usage: talker ROUNDS. With 0 it goes on until a file named "stop" appears. */
#include <dmapp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static dmapp_jobinfo_t job;
static long word;
dmapp_seg_desc_t* segment;
int next;

__attribute__((noinline)) dmapp_return_t ends_in_put(void) {
  return dmapp_put(&word, segment, next, &word, 1, DMAPP_QW); /* tail */
}

static inline __attribute__((always_inline)) void report(const char* place, long round, dmapp_return_t code) {
  if (code != DMAPP_RC_SUCCESS) printf("%d %s %ld\n", job.pe, place, round);
}

static inline __attribute__((always_inline)) void inlined(long round) {
  report("inlined", round, dmapp_put(&word, segment, next, &round, 1, DMAPP_QW)); /* inlined */
}

__attribute__((noinline)) static void outer(long round) {
  inlined(round);
  report("tail", round, ends_in_put());
}

int main(int count, char** arguments) {
  if (count != 2 || dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS || dmapp_get_jobinfo(&job) != DMAPP_RC_SUCCESS)
    return 1;
  setvbuf(stdout, NULL, _IOLBF, 0);
  segment = &job.data_seg;
  next = (job.pe + 1) % job.npes;
  const long rounds = strtol(arguments[1], NULL, 10);
  for (long round = 1; rounds != 0 ? round <= rounds : access("stop", F_OK) != 0; ++round) {
    outer(round);
    dmapp_put_nbi(&word, segment, next, &round, 1, DMAPP_QW); /* main */
    report("main", round, dmapp_gsync_wait());
    if (rounds == 0) usleep(1000);
  }
  return dmapp_finalize();
}
