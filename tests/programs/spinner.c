/* Starts DMAPP and then only spins. With an argument, PE 1 leaves instead, without finalizing. */
#include <dmapp.h>
#include <sched.h>

#include "started.h"

int main(int argc, char** argv) {
  (void)argv;
  dmapp_jobinfo_t job;
  if (dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS || dmapp_get_jobinfo(&job) != DMAPP_RC_SUCCESS) return 1;
  if (mark_started(job.pe) != 0) return 1;
  while (argc == 1 || job.pe != 1) sched_yield();
  return 0;
}
