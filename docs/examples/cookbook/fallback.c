/* Falls back to a blocking put when a non-blocking one is refused, as runtimes do. */
#include <dmapp.h>
#include <pmi.h>
#include <stdio.h>

enum { PUTS = 8 };

static long values[PUTS] = {1, 2, 3, 4, 5, 6, 7, 8};
static long inbox[PUTS];

int main(void) {
  dmapp_jobinfo_t job;
  if (dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS || dmapp_get_jobinfo(&job) != DMAPP_RC_SUCCESS) return 1;
  int fallbacks = 0;
  for (int word = 0; job.pe == 0 && word < PUTS; ++word) {
    if (dmapp_put_nbi(&inbox[word], &job.data_seg, 1, &values[word], 1, DMAPP_QW) == DMAPP_RC_SUCCESS)
      continue;
    ++fallbacks;
    if (dmapp_put(&inbox[word], &job.data_seg, 1, &values[word], 1, DMAPP_QW) != DMAPP_RC_SUCCESS) return 1;
  }
  if (dmapp_gsync_wait() != DMAPP_RC_SUCCESS) return 1;
  PMI_Barrier();
  long sum = 0;
  for (int word = 0; word < PUTS; ++word) sum += inbox[word];
  job.pe == 0 ? printf("%d fallbacks\n", fallbacks) : printf("the sum is %ld\n", sum);
  return dmapp_finalize();
}
