/* Outlives the death of any rank, at any time after the start, and still gives the right answer.
 *
 * The work is a list of tasks, whose results every rank wants. Each rank computes its share and writes each
 * result to all. While it waits for the others' with a timeout, it pings them and reads its state vector.
 * What a dead rank has left undone goes to the next living one. */
#include <GASPI_Ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TASKS = 64, TASK_US = 500, TIMEOUT_MS = 2, RANKS_MAX = 64, SEGMENT = 0, QUEUE = 0 };

static gaspi_rank_t me, ranks;
static gaspi_state_t states[RANKS_MAX];
/* A slot for each task of each rank, so that two ranks which both take a task over never share one. */
static unsigned long* slots;
static char is_known[TASKS];
static unsigned long answer;

static unsigned long result_of(int task) { return (task + 1) * 6364136223846793005UL; }

static void learn(int task, unsigned long result) {
  if (!is_known[task]) answer += result;
  is_known[task] = 1;
}

static void share(int task) {
  usleep(TASK_US);
  const gaspi_notification_id_t slot = me * TASKS + task;
  const gaspi_offset_t offset = slot * sizeof *slots;
  learn(task, slots[slot] = result_of(task));
  for (gaspi_rank_t rank = 0; rank < ranks; ++rank) {
    if (rank != me && states[rank] == GASPI_STATE_HEALTHY)
      gaspi_write_notify(SEGMENT, offset, rank, SEGMENT, offset, sizeof *slots, slot, 1, QUEUE, GASPI_BLOCK);
  }
  /* A write to a dead rank fails the wait once, and harms no other. */
  while (gaspi_wait(QUEUE, TIMEOUT_MS) != GASPI_SUCCESS) gaspi_state_vec_get(states);
}

/* The first rank from a task's own that is not known to be dead. */
static gaspi_rank_t owner_of(int task) {
  gaspi_rank_t owner = task % ranks;
  while (states[owner] != GASPI_STATE_HEALTHY) owner = (owner + 1) % ranks;
  return owner;
}

/* False if no result has come in time. */
static int receive(void) {
  gaspi_notification_id_t slot = 0;
  gaspi_notification_t value = 0;
  if (gaspi_notify_waitsome(SEGMENT, 0, ranks * TASKS, &slot, TIMEOUT_MS) != GASPI_SUCCESS) return 0;
  gaspi_notify_reset(SEGMENT, slot, &value);
  learn((int)(slot % TASKS), slots[slot]);
  return 1;
}

static int missing(void) {
  int count = 0;
  for (int task = 0; task < TASKS; ++task) count += !is_known[task];
  return count;
}

int main(void) {
  gaspi_pointer_t memory = NULL;
  if (gaspi_proc_init(GASPI_BLOCK) || gaspi_proc_rank(&me) || gaspi_proc_num(&ranks) || ranks > RANKS_MAX ||
      gaspi_segment_create(SEGMENT, sizeof *slots * TASKS * ranks, GASPI_GROUP_ALL, GASPI_BLOCK,
                           GASPI_ALLOC_DEFAULT) ||
      gaspi_segment_ptr(SEGMENT, &memory))
    return 2;
  slots = memory;

  for (int task = me; task < TASKS; task += ranks) share(task);
  while (missing() != 0) {
    if (receive()) continue;
    /* A timeout alone does not tell a slow rank from a dead one. A ping that fails marks it in the vector. */
    for (gaspi_rank_t rank = 0; rank < ranks; ++rank) gaspi_proc_ping(rank, TIMEOUT_MS);
    gaspi_state_vec_get(states);
    /* What the dead or departed rank had sent before may have come meanwhile. */
    while (receive()) continue;
    for (int task = 0; task < TASKS; ++task) {
      if (is_known[task] || owner_of(task) != me) continue;
      printf("rank %d takes task %d over\n", me, task);
      share(task);
    }
  }

  unsigned long expected = 0;
  for (int task = 0; task < TASKS; ++task) expected += result_of(task);
  printf("rank %d: the answer is %s\n", me, answer == expected ? "right" : "wrong");
  gaspi_proc_term(GASPI_BLOCK);
  return answer != expected;
}
