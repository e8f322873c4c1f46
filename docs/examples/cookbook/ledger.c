/* Twelve call sites behind a few wrappers, three of which have a flaw that only an error shows. Build with
 * -DMENDED=1 for its mended twin. */
#include <dmapp.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef MENDED
#define MENDED 0
#endif

enum { TRIES = 3, ROUNDS = 4 };

static dmapp_jobinfo_t job;
static struct { long opening, entries[ROUNDS], total, note, version, receipt[2], closed; } ledger;

static void give_up(const char* what) {
  fprintf(stderr, "PE %d: %s has failed\n", job.pe, what);
  exit(1);
}

static dmapp_return_t put_once(long* to, int pe, long value) {
  return dmapp_put(to, &job.data_seg, pe, &value, 1, DMAPP_QW);
}

static void put(long* to, int pe, long value) {
  for (int tries = 0; tries < TRIES; ++tries) {
    if (put_once(to, pe, value) == DMAPP_RC_SUCCESS) return;
  }
  give_up("a put");
}

static long get(long* from, int pe) {
  long value = 0;
  for (int tries = 0; tries < TRIES; ++tries) {
    if (dmapp_get(&value, from, &job.data_seg, pe, 1, DMAPP_QW) == DMAPP_RC_SUCCESS) return value;
  }
  give_up("a get");
  return 0;
}

static void put_two(long* to, int pe, long* values) {
  if (dmapp_put_nbi(to, &job.data_seg, pe, values, 2, DMAPP_QW) || dmapp_gsync_wait()) give_up("a put");
}

/* After a timeout nobody knows whether an AMO has been applied, so it is never repeated. */
static void add(long* to, int pe, long amount) {
  if (dmapp_aadd_qw(to, &job.data_seg, pe, amount) != DMAPP_RC_SUCCESS) give_up("an add");
}

static void add_with_retries(long* to, int pe, long amount) {
  for (int tries = 0; tries < TRIES; ++tries) {
    if (dmapp_aadd_qw(to, &job.data_seg, pe, amount) == DMAPP_RC_SUCCESS) return;
  }
  give_up("an add");
}

static void put_at_any_cost(long* to, int pe, long value) {
  while (put_once(to, pe, value) != DMAPP_RC_SUCCESS) {
  }
}

static void put_and_hope(long* to, int pe, long value) { put_once(to, pe, value); }

int main(void) {
  if (dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS) give_up("the start");
  dmapp_get_jobinfo(&job);
  const int next = (job.pe + 1) % job.npes;
  put(&ledger.opening, next, 100);
  PMI_Barrier();
  long balance = get(&ledger.opening, next);
  for (int round = 0; round < ROUNDS; ++round) {
    put(&ledger.entries[round], next, balance += round);
    (MENDED ? add : add_with_retries)(&ledger.total, 0, round + 1); /* flaw */
    (MENDED ? put : put_and_hope)(&ledger.note, next, round);       /* flaw */
  }
  add(&ledger.version, next, 1);
  PMI_Barrier();
  long receipt[2] = {get(&ledger.entries[ROUNDS - 1], next)};
  receipt[1] = get(&ledger.version, next);
  put_two(ledger.receipt, next, receipt);
  (MENDED ? put : put_at_any_cost)(&ledger.closed, next, 1); /* flaw */
  PMI_Barrier();
  const long total = get(&ledger.total, 0);
  printf("PE %d: the total is %ld, and the last note %ld\n", job.pe, total, ledger.note);
  return dmapp_finalize();
}
