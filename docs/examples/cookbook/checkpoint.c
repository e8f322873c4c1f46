/* Loses a node in mid-run, and still finishes. Run it with --keep-going, on two nodes or more.
 *
 * Each PE computes one share, and has a guardian on the next node. It leaves its checkpoints there. The
 * guardian reads its heartbeat, and when that fails goes on from the last checkpoint in its place. */
#include <dmapp.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STEPS = 200, STEPS_PER_CHECKPOINT = 16, STEP_US = 100, PES_MAX = 64 };

static dmapp_jobinfo_t job;
static uint64_t heartbeat;
/* Of the ward. Two take turns, so that a death in the middle of one leaves the other whole. */
static volatile uint64_t checkpoints[2], checkpoints_taken;
static volatile uint64_t results[PES_MAX];

static uint64_t step(uint64_t state) { return state * 6364136223846793005U + 1442695040888963407U; }

/* A PE that has died needs no data, and no other error is expected. */
static void put(volatile uint64_t* to, int pe, uint64_t value) {
  dmapp_put((void*)to, &job.data_seg, pe, &value, 1, DMAPP_QW);
}

static void compute(int share, int guardian, uint64_t state, uint64_t first_step) {
  for (uint64_t done = first_step + 1; done <= STEPS; ++done) {
    usleep(STEP_US);
    state = step(state);
    dmapp_aadd_qw(&heartbeat, &job.data_seg, job.pe, 1);
    if (share != job.pe || done % STEPS_PER_CHECKPOINT != 0) continue;
    put(&checkpoints[done / STEPS_PER_CHECKPOINT % 2], guardian, state);
    put(&checkpoints_taken, guardian, done / STEPS_PER_CHECKPOINT);
  }
  /* The guardian gets it last, and so knows that all others have it. */
  for (int after = 1; after <= job.npes; ++after)
    put(&results[share], (guardian + after) % job.npes, state | 1);
}

static int is_alive(int pe) {
  uint64_t beats = 0;
  return dmapp_get(&beats, &heartbeat, &job.data_seg, pe, 1, DMAPP_QW) == DMAPP_RC_SUCCESS;
}

static uint64_t serial_answer(void) {
  uint64_t sum = 0;
  for (int share = 0; share < job.npes; ++share) {
    uint64_t state = share;
    for (int done = 0; done < STEPS; ++done) state = step(state);
    sum += state | 1;
  }
  return sum;
}

int main(void) {
  if (dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS || dmapp_get_jobinfo(&job) || job.npes > PES_MAX) return 2;
  int per_node = 1;
  PMI_Get_numpes_on_smp(&per_node);
  const int ward = (job.pe + job.npes - per_node) % job.npes;
  compute(job.pe, (job.pe + per_node) % job.npes, job.pe, 0);

  while (results[ward] == 0 && is_alive(ward)) usleep(STEP_US);
  if (results[ward] == 0) {
    const uint64_t taken = checkpoints_taken;
    printf("PE %d goes on for PE %d, from step %d\n", job.pe, ward, (int)taken * STEPS_PER_CHECKPOINT);
    compute(ward, job.pe, taken != 0 ? checkpoints[taken % 2] : (uint64_t)ward, taken * STEPS_PER_CHECKPOINT);
  }
  uint64_t sum = 0;
  for (int share = 0; share < job.npes; sum += results[share++]) {
    while (results[share] == 0) usleep(STEP_US);
  }
  printf("PE %d: the answer is %s\n", job.pe, sum == serial_answer() ? "right" : "wrong");
  /* After a death it gives an error, but has still waited for all that live. */
  dmapp_finalize();
  return sum != serial_answer();
}
