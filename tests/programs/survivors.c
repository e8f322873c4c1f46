/* What the survivors of a death see. Its first argument names the case. */
#include <dmapp.h>
#include <gnisim.h>
#include <pmi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static dmapp_jobinfo_t job;
static long word;
static dmapp_lock_desc_t lock;

static void tell(const char* what, dmapp_return_t result) {
  const char* name = NULL;
  dmapp_explain_error(result, &name);
  printf("PE %d: %s: %s\n", job.pe, what, name + strlen("DMAPP_RC_"));
  fflush(stdout);
}

/* All put to the last PE until that fails. */
static void puts_to_last(void) {
  dmapp_return_t result = DMAPP_RC_SUCCESS;
  while (job.pe == job.npes - 1) usleep(1000);
  for (long value = 0; result == DMAPP_RC_SUCCESS; usleep(1000))
    result = dmapp_put(&word, &job.data_seg, job.npes - 1, &value, 1, DMAPP_QW);
  tell("put", result);
  printf("PE %d: barrier: %d\n", job.pe, PMI_Barrier());
  int all[64];
  printf("PE %d: gather: %d\n", job.pe, PMI_Allgather(&job.pe, all, sizeof job.pe));
  /* The others' memory is still there, however late this PE is. */
  if (job.pe == 0) usleep(50000);
  if (job.pe == 0) tell("late put", dmapp_put(&word, &job.data_seg, 1, &word, 1, DMAPP_QW));
}

static void locks(void) {
  dmapp_return_t result = DMAPP_RC_SUCCESS;
  for (int round = 0; round < 50 && result == DMAPP_RC_SUCCESS; ++round) {
    dmapp_lock_handle_t held = NULL;
    if ((result = dmapp_lock_acquire(&lock, &job.data_seg, 0, 0, &held)) != DMAPP_RC_SUCCESS) break;
    long inside = 0;
    if (dmapp_afadd_qw(&inside, &word, &job.data_seg, 0, 1) == DMAPP_RC_SUCCESS && inside != 0) abort();
    dmapp_aadd_qw(&word, &job.data_seg, 0, -1);
    result = dmapp_lock_release(held, 0);
  }
  tell("lock", result);
}

static void collectives(void) {
  dmapp_c_pset_desc_t all = {.type = DMAPP_C_PSET_DELIMITER_STRIDED, .u.stride_type = {job.npes, 0, 1}};
  dmapp_c_pset_attrs_t narrow = {.type = DMAPP_C_PSET_ATTRS_VER1, .u.type1 = {2}};
  dmapp_c_pset_handle_t set = NULL;
  dmapp_return_t result = dmapp_c_pset_create(&all, 1, 0, &narrow, &set);
  if (PMI_Barrier() != PMI_SUCCESS || result != DMAPP_RC_SUCCESS) abort();
  for (result = dmapp_c_pset_export(set); result == DMAPP_RC_SUCCESS;) {
    result = dmapp_c_barrier_join(set);
    if (result == DMAPP_RC_SUCCESS) result = dmapp_c_pset_wait(set);
  }
  tell("collective", result);
}

/* PE 1 fails by itself, and later PE 2. */
static void failures(const char* how) {
  if (job.pe == 1) strcmp(how, "signal") == 0 ? raise(SIGUSR1) : (exit(3), 0);
  while (job.pe == 2 && !gnisim_pe_ended(1)) usleep(1000);
  if (job.pe == 2) exit(4);
}

int main(int count, char** words) {
  if (count < 2 || dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS) return 2;
  dmapp_get_jobinfo(&job);
  if (strcmp(words[1], "puts") == 0) {
    puts_to_last();
  } else if (strcmp(words[1], "locks") == 0) {
    locks();
  } else if (strcmp(words[1], "collectives") == 0) {
    collectives();
  } else {
    failures(words[1]);
  }
  tell("finalize", dmapp_finalize());
  return 0;
}
