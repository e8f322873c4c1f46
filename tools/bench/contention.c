/* Each PE makes blocking puts and fetch-adds to its neighbour. */
#include "bench.h"

#ifndef ROUNDS
#define ROUNDS 1000000
#endif

int main(void) {
  dmapp_jobinfo_t job = start_dmapp();
  int64_t* words = dmapp_sheap_malloc(2 * sizeof *words);
  const int next = (job.pe + 1) % job.npes;
  check(PMI_Barrier());
  for (int64_t round = 0, old = 0; round < ROUNDS; ++round) {
    check(dmapp_put(&words[0], &job.sheap_seg, next, &round, 1, DMAPP_QW));
    check(dmapp_afadd_qw(&old, &words[1], &job.sheap_seg, next, 1));
  }
  return dmapp_finalize();
}
