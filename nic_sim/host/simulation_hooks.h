/* What libugni and the preloaded libgnisim_simulation offer each other. Times are nanoseconds since the start
 * of the run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GNISIM_NEVER INT64_MAX

/* Most of these are described in nic_sim/port/turns.hpp. */
struct gnisim_turns {
  bool (*takes_turns)(void);
  bool (*count_call_among_siblings)(void);
  void (*keep_turn)(bool keeps);
  int64_t (*now)(void);
  void (*count_clock_reading)(void);
  bool (*sleep_until)(int64_t time);
  void (*count_empty_poll)(void);
  void (*count_computation)(void);
  /* The program starts a call of MPI that does not wait. */
  void (*start_mpi)(void);
  /* MPI does something for the program, and has done so. A wait is one that may have had to wait. */
  void (*enter_mpi)(void);
  void (*leave_mpi)(bool is_wait);
  void (*await_mpi)(void);
  /* A test has found nothing, or something. */
  void (*note_mpi_test)(bool is_empty);
  int (*pes)(void);
  void (*begin_meeting)(void);
  void (*end_meeting)(void);
  uint32_t (*expect_thread)(void);
  void (*start_thread)(uint32_t ordinal);
  void (*await_thread)(uint32_t ordinal);
  /* Siblings are the threads of one process. A wait for one may end early, and is false if a signal has ended
   * it. */
  bool (*await_sibling)(int64_t deadline, bool is_cancellation_point);
  void (*wake_siblings)(void);
  void (*yield_to_siblings)(void);
  /* Counts the sampling signals that the calling thread has had. */
  uint32_t (*samples)(void);
};

/* With null, the job runs in real time. */
__attribute__((weak)) void gnisim_simulation_join(const struct gnisim_turns* turns);
/* The calling thread takes its first turn. Gives what its clock has reached without turns. */
__attribute__((weak)) int64_t gnisim_simulation_enter(void);
/* It is in its last. */
__attribute__((weak)) void gnisim_simulation_leave(void);

#ifdef __cplusplus
}
#endif
