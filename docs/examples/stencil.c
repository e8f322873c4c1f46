/* Heat spreading over a grid whose rows are divided among the PEs. After each step a PE puts its edge
 * rows into its neighbours' halos. In the end each PE compares its rows with a serial computation.
 *
 *   gnisim cc stencil.c -o stencil && gnisim run -n 4 ./stencil [STEPS] */
#include <dmapp.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 256, ROWS_PER_PE = 16 };

typedef double row_t[WIDTH];

static dmapp_jobinfo_t job;

static void check(dmapp_return_t code, const char* what) {
  if (code == DMAPP_RC_SUCCESS) return;
  const char* text = NULL;
  dmapp_explain_error(code, &text);
  fprintf(stderr, "stencil: PE %d: %s failed with %s\n", job.pe, what, text);
  exit(EXIT_FAILURE);
}

/* Rows 0 and count + 1 are halos. Those at the grid's top and bottom stay cold. */
static void fill(row_t* grid, int first, int count) {
  memset(grid, 0, sizeof(row_t) * (count + 2));
  for (int row = 0; row < count + 2; ++row) {
    const int global = first + row;
    if (global == 0 || global > job.npes * ROWS_PER_PE) continue;
    for (int column = 1; column < WIDTH - 1; ++column) grid[row][column] = (global * 31 + column * 17) % 101;
  }
}

static void relax(row_t* next, row_t* grid, int count) {
  for (int row = 1; row <= count; ++row) {
    for (int column = 1; column < WIDTH - 1; ++column) {
      next[row][column] =
          (grid[row - 1][column] + grid[row + 1][column] + grid[row][column - 1] + grid[row][column + 1]) / 4;
    }
  }
}

static void exchange_halos(row_t* grid) {
  if (job.pe > 0)
    check(dmapp_put_nbi(grid[ROWS_PER_PE + 1], &job.sheap_seg, job.pe - 1, grid[1], WIDTH, DMAPP_QW),
          "a put");
  if (job.pe < job.npes - 1)
    check(dmapp_put_nbi(grid[0], &job.sheap_seg, job.pe + 1, grid[ROWS_PER_PE], WIDTH, DMAPP_QW), "a put");
  /* The barrier alone would not do: it does not wait for puts. */
  check(dmapp_gsync_wait(), "the halo exchange");
  PMI_Barrier();
}

/* Heat spreads a row a step, so rows that are farther away cannot matter. */
static long count_wrong_cells(row_t* own, int steps) {
  const int above = job.pe * ROWS_PER_PE < steps ? job.pe * ROWS_PER_PE : steps;
  const int below =
      (job.npes - 1 - job.pe) * ROWS_PER_PE < steps ? (job.npes - 1 - job.pe) * ROWS_PER_PE : steps;
  const int rows = above + ROWS_PER_PE + below;
  row_t* serial[2] = {malloc(sizeof(row_t) * (rows + 2)), malloc(sizeof(row_t) * (rows + 2))};
  if (serial[0] == NULL || serial[1] == NULL) exit(EXIT_FAILURE);
  fill(serial[0], job.pe * ROWS_PER_PE - above, rows);
  fill(serial[1], job.pe * ROWS_PER_PE - above, rows);
  for (int step = 0; step < steps; ++step) relax(serial[(step + 1) % 2], serial[step % 2], rows);
  long wrong = 0;
  for (int row = 1; row <= ROWS_PER_PE; ++row) {
    for (int column = 0; column < WIDTH; ++column)
      wrong += own[row][column] != serial[steps % 2][above + row][column];
  }
  free(serial[0]);
  free(serial[1]);
  return wrong;
}

int main(int argc, char** argv) {
  const int steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 50;
  check(dmapp_init(NULL, NULL), "dmapp_init");
  check(dmapp_get_jobinfo(&job), "dmapp_get_jobinfo");

  row_t* grids[2];
  for (int which = 0; which < 2; ++which) {
    grids[which] = dmapp_sheap_malloc(sizeof(row_t) * (ROWS_PER_PE + 2));
    if (grids[which] == NULL) return EXIT_FAILURE;
    fill(grids[which], job.pe * ROWS_PER_PE, ROWS_PER_PE);
  }
  PMI_Barrier();

  for (int step = 0; step < steps; ++step) {
    relax(grids[(step + 1) % 2], grids[step % 2], ROWS_PER_PE);
    exchange_halos(grids[(step + 1) % 2]);
  }

  const long wrong = count_wrong_cells(grids[steps % 2], steps);
  if (wrong != 0) {
    fprintf(stderr, "stencil: PE %d: %ld cells differ from the serial answer\n", job.pe, wrong);
    return EXIT_FAILURE;
  }
  check(dmapp_finalize(), "dmapp_finalize");
  if (job.pe == 0) printf("stencil: %d steps on %d PEs match the serial answer\n", steps, job.npes);
  return EXIT_SUCCESS;
}
