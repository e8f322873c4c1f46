/* Passes a token round the PEs, each of which spins on plain memory until it has it. Prints the nanoseconds
 * of one hand-over. */
#include "bench.h"

#ifndef LAPS
#define LAPS 200
#endif

int main(void) {
  dmapp_jobinfo_t job = start_dmapp();
  long* token = dmapp_sheap_malloc(sizeof *token);
  check(PMI_Barrier());
  const double begin = now_ns();
  for (long lap = 1; lap <= LAPS; ++lap) {
    while (__atomic_load_n(token, __ATOMIC_ACQUIRE) < (job.pe == 0 ? lap - 1 : lap)) continue;
    check(dmapp_put(token, &job.sheap_seg, (job.pe + 1) % job.npes, &lap, 1, DMAPP_QW));
  }
  if (job.pe == job.npes - 1) printf("result hand-over %.0f\n", (now_ns() - begin) / (LAPS * job.npes));
  return dmapp_finalize();
}
