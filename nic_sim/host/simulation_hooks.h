/* What libugni and the preloaded libgnisim_simulation offer each other. Times are nanoseconds since the start
 * of the run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These are described in nic_sim/port/turns.hpp. */
struct gnisim_turns {
  bool (*takes_turns)(void);
  int64_t (*now)(void);
  void (*count_clock_reading)(void);
  bool (*sleep_until)(int64_t time);
  void (*count_empty_poll)(void);
  void (*await_news)(void);
  /* Counts a call that has done something. */
  void (*note_progress)(void);
  int (*pes)(void);
  void (*begin_meeting)(void);
  void (*end_meeting)(void);
  /* Counts the sampling signals that the calling thread has had. */
  uint32_t (*samples)(void);
};

__attribute__((weak)) void gnisim_simulation_join(const struct gnisim_turns* turns);
/* What the calling thread's clock has reached while it took no turns. */
__attribute__((weak)) int64_t gnisim_simulation_own_time(void);

#ifdef __cplusplus
}
#endif
