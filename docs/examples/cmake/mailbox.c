/* PE 0 leaves a letter with PE 1. Unless MENDED is 1, PE 1 may read it before it has landed. */
#include <dmapp.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>

static long letter[8], mailbox[8];

static void check(int code) {
  if (code == 0) return;
  fprintf(stderr, "mailbox: a call has failed with %d\n", code);
  exit(1);
}

int main(void) {
  dmapp_jobinfo_t job;
  check(dmapp_init(NULL, NULL));
  check(dmapp_get_jobinfo(&job));
  letter[0] = 42;
  if (job.pe == 0) check(dmapp_put_nbi(mailbox, &job.data_seg, 1, letter, 8, DMAPP_QW));
#if MENDED
  check(dmapp_gsync_wait());
#endif
  check(PMI_Barrier());
  const int is_wrong = job.pe == 1 && mailbox[0] != 42;
  check(dmapp_gsync_wait());
  check(dmapp_finalize());
  return is_wrong;
}
