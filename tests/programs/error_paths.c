/* Ways to take an error, right and wrong, for gnisim sweep. Its first argument names one. */
#include <dmapp.h>
#include <pmi.h>
#include <stdlib.h>
#include <string.h>

enum { TRIES = 3, TICKETS = 9 };

static dmapp_jobinfo_t job;
static long words[8];
static int next;

#define TRY(call)                                            \
  for (int tries = 1; (call) != DMAPP_RC_SUCCESS; ++tries) { \
    if (tries == TRIES) exit(1);                             \
  }

static dmapp_return_t put(int word, long value) {
  return dmapp_put(&words[word], &job.data_seg, next, &value, 1, DMAPP_QW);
}
static dmapp_return_t get(int word, long* value) {
  return dmapp_get(value, &words[word], &job.data_seg, next, 1, DMAPP_QW);
}

/* It asks the target whether the add has come, before it adds again. */
static void careful_adds(void) {
  for (long sum = 1; sum <= 4; ++sum) {
    for (int tries = 1; dmapp_aadd_qw(&words[0], &job.data_seg, next, 1) != DMAPP_RC_SUCCESS; ++tries) {
      long seen = 0;
      TRY(get(0, &seen))
      if (seen == sum) break;
      if (tries == TRIES) exit(1);
    }
  }
}

static void lost_polls(void) {
  TRY(put(0, 1))
  long seen = 0;
  for (int failures = 0; seen == 0;) {
    if (dmapp_get(&seen, &words[0], &job.data_seg, job.pe, 1, DMAPP_QW) && ++failures == TRIES) exit(1);
  }
}

static void retried_tickets(void) {
  for (long ticket = 0; ticket < TICKETS;) {
    TRY(dmapp_afadd_qw(&ticket, &words[0], &job.data_seg, 0, 1))
  }
}

static void unread_gets(void) {
  long value = 0;
  for (int word = 0; word < 4; ++word) get(word, &value);
}

static void careless_fallback(void) {
  long value = 1;
  if (put(0, value) != DMAPP_RC_SUCCESS) dmapp_iput(words, &job.data_seg, next, &value, 1, 1, 1, DMAPP_QW);
}

static long batch[4] = {1, 2, 3, 4};

/* Whether it has failed. */
static int put_batch(int first) {
  for (int word = first; word < 4; ++word) {
    if (dmapp_put_nbi(&words[word], &job.data_seg, next, &batch[word], 1, DMAPP_QW)) exit(1);
  }
  return dmapp_gsync_wait() != DMAPP_RC_SUCCESS;
}

static void short_retry(void) {
  for (int tries = 0; put_batch(tries == 0 ? 0 : 1); ++tries) {
    if (tries == TRIES) exit(1);
  }
}

static void short_fallback(void) {
  if (put_batch(0) && put(3, 4) != DMAPP_RC_SUCCESS) exit(1);
}

static void careful_fallback(void) {
  if (put_batch(0) && dmapp_iput(words, &job.data_seg, next, batch, 1, 1, 4, DMAPP_QW)) exit(1);
}

static void repeated_batch(void) {
  for (int tries = 0; tries < TRIES; ++tries) {
    if (dmapp_aadd_qw(&words[1], &job.data_seg, next, 1) != DMAPP_RC_SUCCESS) break;
    if (put(0, 1) == DMAPP_RC_SUCCESS) return;
  }
  exit(1);
}

static void unchecked_block(void) { *(volatile long*)dmapp_sheap_malloc(8) = 1; }

static void early_return(void) {
  if (job.pe == 0 && put(0, 1) != DMAPP_RC_SUCCESS) exit(0);
}

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*run)(void);
  } ways[] = {{"careful-adds", careful_adds},
              {"lost-polls", lost_polls},
              {"retried-tickets", retried_tickets},
              {"unread-gets", unread_gets},
              {"careless-fallback", careless_fallback},
              {"short-retry", short_retry},
              {"short-fallback", short_fallback},
              {"careful-fallback", careful_fallback},
              {"repeated-batch", repeated_batch},
              {"unchecked-block", unchecked_block},
              {"early-return", early_return}};
  if (count != 2 || dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS) return 2;
  dmapp_get_jobinfo(&job);
  next = (job.pe + 1) % job.npes;
  for (size_t way = 0; way < sizeof ways / sizeof *ways; ++way) {
    if (strcmp(arguments[1], ways[way].name) == 0) ways[way].run();
  }
  PMI_Barrier();
  return dmapp_finalize();
}
