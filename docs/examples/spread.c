/* Heat spreads along a rod whose cells are divided among the PEs. After each step the PEs trade their edge
 * cells, and find the greatest change of any cell, to know when to stop.
 *
 *   gnisim cc -O2 -g spread.c -o spread && gnisim run -n 64 --timing ./spread [poll | tree] [STEPS]
 *
 * With "poll" PE 0 fetches each PE's change and hands the greatest back. With "tree" DMAPP's reduction does
 * it. */
#include <dmapp.h>
#include <math.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CELLS_OF_ROD = 1 << 20 };

static dmapp_jobinfo_t job;
static dmapp_c_pset_handle_t everyone;
static double change;
static double greatest;

static void check(dmapp_return_t code) {
  if (code == DMAPP_RC_SUCCESS) return;
  const char* text = NULL;
  dmapp_explain_error(code, &text);
  fprintf(stderr, "spread: PE %d: %s\n", job.pe, text);
  exit(EXIT_FAILURE);
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Cells 0 and count + 1 are halos. Gives the greatest change. */
static double relax(double* next, const double* rod, int count) {
  double most = 0;
  for (int cell = 1; cell <= count; ++cell) {
    next[cell] = (rod[cell - 1] + rod[cell] + rod[cell + 1]) / 3;
    most = fabs(next[cell] - rod[cell]) > most ? fabs(next[cell] - rod[cell]) : most;
  }
  return most;
}

static void trade_edges(double* rod, int count) {
  if (job.pe > 0) check(dmapp_put_nbi(&rod[count + 1], &job.sheap_seg, job.pe - 1, &rod[1], 1, DMAPP_QW));
  if (job.pe < job.npes - 1)
    check(dmapp_put_nbi(&rod[0], &job.sheap_seg, job.pe + 1, &rod[count], 1, DMAPP_QW));
  check(dmapp_gsync_wait());
}

static void agree_by_polling(void) {
  PMI_Barrier();
  if (job.pe == 0) {
    greatest = change;
    for (int pe = 1; pe < job.npes; ++pe) {
      double theirs = 0;
      check(dmapp_get(&theirs, &change, &job.data_seg, pe, 1, DMAPP_QW));
      if (theirs > greatest) greatest = theirs;
    }
    for (int pe = 1; pe < job.npes; ++pe)
      check(dmapp_put_nbi(&greatest, &job.data_seg, pe, &greatest, 1, DMAPP_QW));
    check(dmapp_gsync_wait());
  }
  PMI_Barrier();
}

static void agree_by_tree(void) {
  check(dmapp_c_greduce_start(everyone, &change, &greatest, 1, DMAPP_C_DOUBLE, DMAPP_C_MAX));
  check(dmapp_c_pset_wait(everyone));
}

static void join_everyone(void) {
  dmapp_c_pset_desc_t members = {.type = DMAPP_C_PSET_DELIMITER_STRIDED, .u.stride_type = {job.npes, 0, 1}};
  check(dmapp_c_pset_create(&members, 1, 0, NULL, &everyone));
  PMI_Barrier();
  check(dmapp_c_pset_export(everyone));
}

int main(int argc, char** argv) {
  const int has_tree = argc > 1 && strcmp(argv[1], "tree") == 0;
  const int steps_max = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 20;
  check(dmapp_init(NULL, NULL));
  check(dmapp_get_jobinfo(&job));
  if (has_tree) join_everyone();

  const int count = CELLS_OF_ROD / job.npes;
  double* rods[2];
  for (int which = 0; which < 2; ++which) {
    rods[which] = dmapp_sheap_malloc(sizeof(double) * (count + 2));
    if (rods[which] == NULL) return EXIT_FAILURE;
    for (int cell = 0; cell < count + 2; ++cell) rods[which][cell] = job.pe * count + cell == 0 ? 100 : 0;
  }
  PMI_Barrier();

  const double start = microseconds();
  int steps = 0;
  do {
    change = relax(rods[(steps + 1) % 2], rods[steps % 2], count);
    trade_edges(rods[++steps % 2], count);
    has_tree ? agree_by_tree() : agree_by_polling();
  } while (steps < steps_max && greatest > 1e-6);
  const double each = (microseconds() - start) / steps;

  if (job.pe == 0)
    printf("spread: %d steps of %.0f us; the last changed a cell by %.3f\n", steps, each, greatest);
  check(dmapp_finalize());
  return EXIT_SUCCESS;
}
