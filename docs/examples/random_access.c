/* Random updates of a table that is spread over all PEs, made with AMOs. Each PE then replays every PE's
 * updates serially and compares its part of the table.
 *
 *   gnisim cc random_access.c -o random_access && gnisim run -n 4 ./random_access [UPDATES] */
#include <dmapp.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS_PER_PE = 1024 };

/* Static data is symmetric too. */
static int64_t updates_made;

static void check(dmapp_return_t code, const char* what) {
  if (code == DMAPP_RC_SUCCESS) return;
  fprintf(stderr, "random_access: %s failed with code %d\n", what, (int)code);
  exit(EXIT_FAILURE);
}

static uint64_t next_random(uint64_t* state) {
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
  return *state >> 16;
}

int main(int argc, char** argv) {
  const long updates = argc > 1 ? strtol(argv[1], NULL, 10) : 20000;
  dmapp_jobinfo_t job;
  check(dmapp_init(NULL, NULL), "dmapp_init");
  check(dmapp_get_jobinfo(&job), "dmapp_get_jobinfo");
  static uint64_t expected[WORDS_PER_PE];
  uint64_t* table = dmapp_sheap_malloc(sizeof expected);
  if (table == NULL) return EXIT_FAILURE;
  memset(table, 0, sizeof expected);
  PMI_Barrier();

  uint64_t state = job.pe;
  for (long update = 0; update < updates; ++update) {
    const uint64_t value = next_random(&state);
    const dmapp_pe_t owner = (dmapp_pe_t)(value / WORDS_PER_PE % job.npes);
    check(dmapp_axor_qw_nbi(&table[value % WORDS_PER_PE], &job.sheap_seg, owner, (int64_t)value),
          "an update");
  }
  check(dmapp_gsync_wait(), "the updates");
  check(dmapp_aadd_qw(&updates_made, &job.data_seg, 0, updates), "the count");
  PMI_Barrier();

  for (int pe = 0; pe < job.npes; ++pe) {
    state = pe;
    for (long update = 0; update < updates; ++update) {
      const uint64_t value = next_random(&state);
      if (value / WORDS_PER_PE % job.npes == (uint64_t)job.pe) expected[value % WORDS_PER_PE] ^= value;
    }
  }
  if (memcmp(table, expected, sizeof expected) != 0 || (job.pe == 0 && updates_made != updates * job.npes)) {
    fprintf(stderr, "random_access: PE %d: updates were lost\n", job.pe);
    return EXIT_FAILURE;
  }
  check(dmapp_finalize(), "dmapp_finalize");
  if (job.pe == 0) printf("random_access: all %ld updates on %d PEs landed\n", (long)updates_made, job.npes);
  return EXIT_SUCCESS;
}
