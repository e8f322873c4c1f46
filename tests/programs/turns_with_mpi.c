/* Mixes DMAPP with MPI's collectives, named receives and wildcards. Its output shows the order of it all.
 * With an argument it starts DMAPP first. */
#include <dmapp.h>
#include <mpi.h>
#include <stdio.h>

int main(int count, char** arguments) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (count > 1) dmapp_init(NULL, NULL);
  MPI_Init(&count, &arguments);
  if (count == 1) dmapp_init(NULL, NULL);
  dmapp_jobinfo_t job;
  dmapp_get_jobinfo(&job);
  int64_t* counter = dmapp_sheap_malloc(sizeof *counter);
  *counter = 0;
  MPI_Comm all;
  MPI_Comm_dup(MPI_COMM_WORLD, &all);
  MPI_Barrier(all);
  for (int round = 0; round < 3; ++round) {
    int64_t ticket = 0;
    int64_t other = 0;
    dmapp_afadd_qw(&ticket, counter, &job.sheap_seg, 0, 1);
    MPI_Sendrecv(&ticket, 1, MPI_INT64_T, (job.pe + 1) % job.npes, 0, &other, 1, MPI_INT64_T,
                 (job.pe + job.npes - 1) % job.npes, 0, all, MPI_STATUS_IGNORE);
    printf("PE %d has ticket %ld, and its neighbour %ld\n", job.pe, (long)ticket, (long)other);
    if (job.pe != 0) MPI_Send(&ticket, 1, MPI_INT64_T, 0, 1, all);
    for (int sender = 1; job.pe == 0 && sender < job.npes; ++sender) {
      MPI_Status status;
      MPI_Recv(&other, 1, MPI_INT64_T, MPI_ANY_SOURCE, 1, all, &status);
      printf("PE %d has sent %ld\n", status.MPI_SOURCE, (long)other);
    }
    MPI_Allreduce(&ticket, &other, 1, MPI_INT64_T, MPI_MAX, all);
    if (other != (round + 1) * job.npes - 1) return 1;
  }
  dmapp_finalize();
  return MPI_Finalize();
}
