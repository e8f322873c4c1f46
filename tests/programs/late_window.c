/* Usage: late_window DAEMON. Puts within a rule's window, which opens while the daemon is stopped. */
#include <dmapp.h>
#include <gnisim.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pid_t stopped_daemon;

static void continue_daemon(int signal) {
  (void)signal;
  kill(stopped_daemon, SIGCONT);
}

int main(int count, char** arguments) {
  dmapp_rma_attrs_t attributes;
  dmapp_jobinfo_t job;
  if (count != 2 || dmapp_init(NULL, &attributes) != DMAPP_RC_SUCCESS ||
      dmapp_get_jobinfo(&job) != DMAPP_RC_SUCCESS)
    return 1;
  long* word = dmapp_sheap_malloc(sizeof *word);
  long value = 1;
  /* The first put maps the heap, which needs the daemon. */
  if (dmapp_put(word, &job.sheap_seg, 0, &value, 1, DMAPP_QW) != DMAPP_RC_SUCCESS) return 1;
  if (gnisim_fault_add("partition after=300ms") <= 0) return 1;
  stopped_daemon = atoi(arguments[1]);
  kill(stopped_daemon, SIGSTOP);
  usleep(400000);
  /* A put that is left to the daemon waits for it to number the call site. */
  signal(SIGALRM, continue_daemon);
  alarm(1);
  const dmapp_return_t posted = dmapp_put_nbi(word, &job.sheap_seg, 0, &value, 1, DMAPP_QW);
  continue_daemon(0);
  puts(posted == DMAPP_RC_SUCCESS && dmapp_gsync_wait() == DMAPP_RC_TRANSACTION_ERROR
           ? "the put has failed"
           : "the rule has missed it");
  return dmapp_finalize();
}
