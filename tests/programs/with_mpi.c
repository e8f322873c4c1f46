/* Starts MPI "first" or "second", puts to the next PE, and counts the puts that failed. */
#include <dmapp.h>
#include <mpi.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long inbox = -1;

static void require(int condition) {
  if (!condition) abort();
}

int main(int argc, char** argv) {
  const int mpi_first = strcmp(argv[1], "first") == 0;
  /* On a Cray these are there before any call. */
  require(getenv("PMI_GNI_PTAG") != NULL);
  if (mpi_first) MPI_Init(&argc, &argv);
  require(dmapp_init(NULL, NULL) == DMAPP_RC_SUCCESS);
  if (!mpi_first) MPI_Init(&argc, &argv);

  dmapp_jobinfo_t job;
  int rank = -1;
  int size = 0;
  int pmi_rank = -1;
  dmapp_get_jobinfo(&job);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  PMI_Get_rank(&pmi_rank);
  require(job.pe == rank && job.npes == size && pmi_rank == rank);

  long own = rank;
  int failed = dmapp_put(&inbox, &job.data_seg, (rank + 1) % size, &own, 1, DMAPP_QW) != DMAPP_RC_SUCCESS;
  require(dmapp_finalize() == DMAPP_RC_SUCCESS);
  int counts[2] = {failed, inbox != (rank + size - 1) % size};
  MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  require(counts[0] == counts[1]);
  if (rank == 0) printf("%d PEs, %d failed\n", size, counts[0]);
  MPI_Finalize();
  return PMI_Finalize();
}
