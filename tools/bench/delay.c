/* Times blocking puts from PE 0 under a delay rule for each of several times, and prints
 * "DELAY COUNT EARLIEST MEDIAN WORST": the delay, then how late the puts returned, all in microseconds. */
#include <gnisim.h>

#include "bench.h"

enum { REPEATS_MAX = 201 };

int main(void) {
  const dmapp_jobinfo_t job = start_dmapp();
  long* remote = dmapp_sheap_malloc(sizeof *remote);
  const double delays[] = {200, 500, 1e3, 5e3, 20e3, 100e3, 1e6};
  for (size_t which = 0; job.pe == 0 && which < sizeof delays / sizeof *delays; ++which) {
    char rule[64];
    snprintf(rule, sizeof rule, "delay %.0fus", delays[which]);
    const int id = gnisim_fault_add(rule);
    const int repeats = delays[which] >= 1e6 ? 7 : (delays[which] >= 20e3 ? 21 : REPEATS_MAX);
    double late[REPEATS_MAX];
    for (long repeat = 0; repeat < repeats; ++repeat) {
      const double begin = now_ns();
      check(dmapp_put(remote, (dmapp_seg_desc_t*)&job.sheap_seg, 1, &repeat, 1, DMAPP_QW));
      late[repeat] = (now_ns() - begin) / 1e3 - delays[which];
    }
    if (gnisim_fault_hits(id) != repeats || gnisim_fault_remove(id) != 0) return EXIT_FAILURE;
    const double middle = median(late, repeats);
    printf("%.0f %d %.1f %.1f %.1f\n", delays[which], repeats, late[0], middle, late[repeats - 1]);
  }
  check(dmapp_finalize());
  return EXIT_SUCCESS;
}
