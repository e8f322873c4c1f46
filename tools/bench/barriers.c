/* Starts, passes 200 barriers of all PEs, and ends. They are DMAPP's own, which cross the network, or with
 * -DPEER MPI's. */
#include "bench.h"

#ifndef BARRIERS
#define BARRIERS 200
#endif

#ifdef PEER
#include <mpi.h>

int main(void) {
  MPI_Init(NULL, NULL);
  for (int barrier = 0; barrier < BARRIERS; ++barrier) MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}

#else
int main(void) {
  const dmapp_jobinfo_t job = start_dmapp();
  dmapp_c_pset_desc_t members = {.type = DMAPP_C_PSET_DELIMITER_STRIDED, .u.stride_type = {job.npes, 0, 1}};
  dmapp_c_pset_handle_t all;
  check(dmapp_c_pset_create(&members, 1, 0, NULL, &all));
  check(PMI_Barrier());
  check(dmapp_c_pset_export(all));
  check(PMI_Barrier());
  for (int barrier = 0; barrier < BARRIERS; ++barrier) {
    check(dmapp_c_barrier_join(all));
    check(dmapp_c_pset_wait(all));
  }
  if (job.pe == 0) printf("result memory %ld\n", own_kilobytes());
  return dmapp_finalize();
}
#endif
