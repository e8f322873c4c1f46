/* Heat spreads along a ring of cells, of which each PE has a stretch. At each step a PE sends its two end
 * cells to its neighbours with a signal, and waits for theirs. Usage: shmem_heat [STEPS] */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 256, LEFT = 0, RIGHT = 1 };

/* By the step's parity, since a neighbour may be one step ahead, and by the side that they come from. */
static double halo[2][2];
static uint64_t arrived[2][2];

static double cells[2][CELLS];
static double own_heat, all_heat;

int main(int count, char** arguments) {
  const int steps = count > 1 ? atoi(arguments[1]) : 1000;
  shmem_init();
  const int me = shmem_my_pe(), pes = shmem_n_pes();
  if (me == 0) cells[0][0] = 100;

  for (int step = 1; step <= steps; ++step) {
    const int now = (step - 1) % 2;
    const double* old = cells[now];
    shmem_put_signal(&halo[now][RIGHT], &old[0], 1, &arrived[now][RIGHT], step, SHMEM_SIGNAL_SET,
                     (me + pes - 1) % pes);
    shmem_put_signal(&halo[now][LEFT], &old[CELLS - 1], 1, &arrived[now][LEFT], step, SHMEM_SIGNAL_SET,
                     (me + 1) % pes);
    shmem_wait_until_all(arrived[now], 2, NULL, SHMEM_CMP_EQ, step);
    for (int cell = 0; cell < CELLS; ++cell) {
      const double left = cell > 0 ? old[cell - 1] : halo[now][LEFT];
      const double right = cell < CELLS - 1 ? old[cell + 1] : halo[now][RIGHT];
      cells[1 - now][cell] = (left + 2 * old[cell] + right) / 4;
    }
  }

  for (int cell = 0; cell < CELLS; ++cell) own_heat += cells[steps % 2][cell];
  shmem_sum_reduce(SHMEM_TEAM_WORLD, &all_heat, &own_heat, 1);
  if (me == 0) printf("after %d steps on %d PEs the heat is %.6f\n", steps, pes, all_heat);
  shmem_finalize();
  return 0;
}
