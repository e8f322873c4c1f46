/* The last rank to come to MPI_Comm_dup stops the daemon, whose process id is the argument. The file "met"
 * tells that the copy has been made. */
#include <dmapp.h>
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int tell_of_copy(MPI_Comm old, int key, void* extra, void* in, void* out, int* is_copied) {
  (void)old, (void)key, (void)extra, (void)in, (void)out;
  *is_copied = 0;
  return close(creat("met", 0600));
}

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  dmapp_init(NULL, NULL);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) {
    int key = 0;
    MPI_Comm_create_keyval(tell_of_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    usleep(1000);
    kill((pid_t)strtol(arguments[1], NULL, 10), SIGSTOP);
  }
  MPI_Comm all;
  MPI_Comm_dup(MPI_COMM_WORLD, &all);
  MPI_Barrier(all);
  dmapp_finalize();
  return MPI_Finalize();
}
