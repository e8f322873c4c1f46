/* Each PE makes as many small puts as its argument says, to the next few PEs in turn. With a second argument,
 * PE 0 then crashes. */
#include <dmapp.h>
#include <signal.h>
#include <stdlib.h>

int main(int count, char** arguments) {
  dmapp_jobinfo_t job;
  if (count < 2 || dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS || dmapp_get_jobinfo(&job) != DMAPP_RC_SUCCESS)
    return 1;
  static long value = 1;
  long* word = dmapp_sheap_malloc(sizeof value);
  const long puts = strtol(arguments[1], NULL, 10);
  for (long done = 0; done < puts; ++done)
    dmapp_put_nbi(word, &job.sheap_seg, (int)((job.pe + 1 + done % 3) % job.npes), &value, 1, DMAPP_QW);
  dmapp_gsync_wait();
  if (count > 2 && job.pe == 0) raise(SIGSEGV);
  return dmapp_finalize();
}
