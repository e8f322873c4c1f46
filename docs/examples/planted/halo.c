/* Diffusion on a ring, in whole numbers. PEs put their edges into each other's halos and raise flags, and use
 * MPI for the rest: a sum every so often, and a checkpoint of which two neighbours keep copies. Each PE also
 * computes the whole ring by itself, to check its part. Build it with MPI. The argument is the number of
 * steps.
 *
 * Bug 9: in step 5,000, which writes a restart file, the flags do not wait for the edges. Give it 5100 steps.
 * Bug 10: neither copy of a checkpoint is waited for. One good copy is enough, so both must be late.
 * Bug 11: there is one halo for all steps, so a fast neighbour overwrites what a slow PE has yet to read.
 * Bug 12: the buffer of the left edge is packed anew for the right one while its put is in flight. */
#include <mpi.h>

#include "planted.h"

enum {
  CELLS = 16,
  WIDTH = 2,
  SUM_PERIOD = 500,
  CHECKPOINT_PERIOD = 1000,
  FIRST_CHECKPOINT = 20,
  RESTART_STEP = 5000
};
enum { LEFT, RIGHT, SIDES };

struct checkpoint {
  int64_t step;
  int64_t sum;
};

struct window {
  /* By the step's parity, and the side that it has come from. */
  int64_t halos[2][SIDES][WIDTH];
  int64_t flags[SIDES];
  /* By the side that it has come from. */
  struct checkpoint copies[SIDES];
};

static struct window* window;
/* With a halo at each end. */
static int64_t cells[CELLS + 2 * WIDTH];
static int64_t* ring;
static int ring_cells;

static int neighbour(int side) { return (job.pe + (side == LEFT ? job.npes - 1 : 1)) % job.npes; }
static int opposite(int side) { return SIDES - 1 - side; }

/* ---- The equation ---- */

static int64_t flow(int64_t from, int64_t to) { return (from - to) / 8; }

/* It conserves the sum, and a source and a sink keep it from coming to rest. */
static int64_t next_value(const int64_t* cell, int64_t step, int place) {
  int64_t value = *cell + (place % 2 == 0 ? 1 : -1) * (step % 7 - 3) * 1000;
  for (int reach = 1; reach <= WIDTH; ++reach) value += flow(cell[-reach], *cell) + flow(cell[reach], *cell);
  return value;
}

static void advance(int64_t* padded, int count, int64_t step) {
  int64_t* next = malloc(sizeof *next * (size_t)count);
  for (int place = 0; place < count; ++place) next[place] = next_value(&padded[WIDTH + place], step, place);
  memcpy(&padded[WIDTH], next, sizeof *next * (size_t)count);
  free(next);
}

static void advance_ring(int64_t step) {
  memcpy(ring, &ring[ring_cells], sizeof *ring * WIDTH);
  memcpy(&ring[WIDTH + ring_cells], &ring[WIDTH], sizeof *ring * WIDTH);
  advance(ring, ring_cells, step);
}

static int64_t sum_of(const int64_t* padded, int count) {
  int64_t sum = 0;
  for (int place = 0; place < count; ++place) sum += padded[WIDTH + place];
  return sum;
}

static int64_t* part_of_ring(int pe) { return &ring[(size_t)pe * CELLS]; }

static void set_up(void) {
  ring_cells = job.npes * CELLS;
  ring = calloc((size_t)ring_cells + WIDTH + WIDTH, sizeof *ring);
  for (int place = 0; place < ring_cells; ++place) ring[WIDTH + place] = (int64_t)place * place % 97 * 10000;
  memcpy(cells, part_of_ring(job.pe), sizeof cells);
  window = allocate(sizeof *window);
}

/* ---- The exchange ---- */

static int parity_of(int64_t step) { return BUG == 11 ? 0 : (int)(step % 2); }

static void send_edges(int64_t step) {
  static int64_t packed[SIDES][WIDTH];
  for (int side = LEFT; side < SIDES; ++side) {
    int64_t* edge = packed[BUG == 12 ? LEFT : side];
    memcpy(edge, &cells[side == LEFT ? WIDTH : CELLS], sizeof packed[side]);
    check(dmapp_put_nbi(window->halos[parity_of(step)][opposite(side)], heap, neighbour(side), edge, WIDTH,
                        DMAPP_QW));
  }
  if (BUG != 9 || step != RESTART_STEP) check(dmapp_gsync_wait());
  for (int side = LEFT; side < SIDES; ++side)
    check(dmapp_aadd_qw_nbi(&window->flags[opposite(side)], heap, neighbour(side), 1));
}

static void receive_halos(int64_t step) {
  for (int side = LEFT; side < SIDES; ++side) {
    await_at_least(&window->flags[side], step);
    memcpy(&cells[side == LEFT ? 0 : WIDTH + CELLS], window->halos[parity_of(step)][side],
           sizeof *cells * WIDTH);
  }
}

/* ---- Sums and checkpoints ---- */

static void check_sum(int64_t expected) {
  const int64_t own = sum_of(cells, CELLS);
  int64_t all = 0;
  MPI_Allreduce(&own, &all, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  assert(all == expected);
}

static struct checkpoint fetch_copy(int side) {
  struct checkpoint copy;
  check(dmapp_get(&copy, &window->copies[opposite(side)], heap, neighbour(side), 2, DMAPP_QW));
  return copy;
}

static void take_checkpoint(int64_t step) {
  static struct checkpoint own;
  own = (struct checkpoint){step, sum_of(cells, CELLS)};
  for (int side = LEFT; side < SIDES; ++side)
    check(dmapp_put_nbi(&window->copies[opposite(side)], heap, neighbour(side), &own, 2, DMAPP_QW));
  if (BUG != 10) check(dmapp_gsync_wait());
  MPI_Barrier(MPI_COMM_WORLD);
  /* As a restart would. */
  struct checkpoint restored = fetch_copy(LEFT);
  if (restored.step != step) restored = fetch_copy(RIGHT);
  assert(restored.step == step && restored.sum == own.sum);
  check(dmapp_gsync_wait());
}

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  start();
  const int64_t steps = count > 1 ? strtol(arguments[1], NULL, 10) : 50;
  set_up();
  const int64_t sum = sum_of(ring, ring_cells);
  MPI_Barrier(MPI_COMM_WORLD);

  for (int64_t step = 1; step <= steps; ++step) {
    send_edges(step);
    receive_halos(step);
    advance(cells, CELLS, step);
    advance_ring(step);
    assert(memcmp(&cells[WIDTH], &part_of_ring(job.pe)[WIDTH], sizeof *cells * CELLS) == 0);
    if (step % SUM_PERIOD == 0) check_sum(sum);
    if (step % CHECKPOINT_PERIOD == FIRST_CHECKPOINT) take_checkpoint(step);
  }

  check(dmapp_gsync_wait());
  check_sum(sum);
  if (job.pe == 0) printf("%ld steps on %d cells\n", (long)steps, ring_cells);
  free(ring);
  check(dmapp_finalize());
  return MPI_Finalize();
}
