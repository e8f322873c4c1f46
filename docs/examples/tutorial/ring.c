/* Each PE puts a number into the memory of the next PE, and checks the number that it has got. */
#include <assert.h>
#include <dmapp.h>
#include <pmi.h>
#include <stdio.h>

static long inbox; /* Each PE has its own, which the others can write to. */

int main(void) {
  dmapp_jobinfo_t job;
  if (dmapp_init(NULL, NULL) || dmapp_get_jobinfo(&job)) return 1;
  const int next = (job.pe + 1) % job.npes;
  const int previous = (job.pe + job.npes - 1) % job.npes;
  long number = 100 + job.pe;

  if (dmapp_put(&inbox, &job.data_seg, next, &number, 1, DMAPP_QW)) return 1;
  PMI_Barrier();

  assert(inbox == 100 + previous);
  printf("PE %d got %ld\n", job.pe, inbox);
  return dmapp_finalize();
}
