/* Each PE puts a word to every PE, and checks those that it gets. Prints the most memory that any PE has for
 * itself, page tables included, in KiB. */
#include "bench.h"

int main(void) {
  dmapp_jobinfo_t job = start_dmapp();
  long* words = dmapp_sheap_malloc(job.npes * sizeof *words);
  long* sent = calloc(job.npes, sizeof *sent);
  check(words == NULL || sent == NULL);
  for (int step = 0; step < job.npes; ++step) {
    const int to = (job.pe + step) % job.npes;
    sent[to] = (long)job.pe * job.npes + to + 1;
    check(dmapp_put_nbi(&words[job.pe], &job.sheap_seg, to, &sent[to], 1, DMAPP_QW));
  }
  check(dmapp_gsync_wait());
  check(PMI_Barrier());
  for (int from = 0; from < job.npes; ++from) check(words[from] != (long)from * job.npes + job.pe + 1);

  long most = own_kilobytes();
  check(PMI_Allgather(&most, sent, sizeof most));
  for (int pe = 0; pe < job.npes; ++pe) most = sent[pe] > most ? sent[pe] : most;
  if (job.pe == 0) printf("result memory %ld\n", most);
  free(sent);
  return dmapp_finalize();
}
