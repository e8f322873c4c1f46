/* PE 0 puts large blocks to the last PE until two have failed, and then waits for the others, which
 * only sleep. */
#include <dmapp.h>
#include <pmi.h>
#include <stdio.h>
#include <unistd.h>

#include "started.h"

enum { BYTES = 8 << 20 };

int main(void) {
  dmapp_jobinfo_t job;
  if (dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS || dmapp_get_jobinfo(&job) != DMAPP_RC_SUCCESS) return 2;
  char* block = dmapp_sheap_malloc(BYTES);
  if (mark_started(job.pe) != 0) return 2;
  for (int failures = 0; job.pe == 0 && failures < 2;)
    failures += dmapp_put(block, &job.sheap_seg, job.npes - 1, block, BYTES, DMAPP_BYTE) ==
                DMAPP_RC_TRANSACTION_ERROR;
  if (job.pe == 0) puts("two puts have failed");
  fflush(stdout);
  while (job.pe != 0) pause();
  return PMI_Barrier();
}
