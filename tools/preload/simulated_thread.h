/* What the stand-ins of libgnisim_simulation know of the calling thread. */
#pragma once

#include "nic_sim/host/simulation_hooks.h"
#include "program_clock.h"

/* Null until the process has joined its job. */
INTERNAL extern const struct gnisim_turns* _Atomic turns;
INTERNAL extern bool is_on_one_host;

/* From a time on one of the program's clocks. */
INTERNAL int64_t simulated_time_of(int64_t deadline);
/* A second thread of the process takes turns. */
INTERNAL void note_sibling(void);

struct simulated_thread {
  /* The least that its clock may read, while it takes no turns. */
  int64_t own_time;
  /* How often MPI reads clocks and yields depends on the host, so neither counts inside it. */
  unsigned mpi_depth;
};
INTERNAL extern _Thread_local struct simulated_thread this_thread __attribute__((tls_model("initial-exec")));

static inline bool takes_turns(void) { return turns != NULL && turns->takes_turns(); }
/* Whether the thread is in the program's own code, and that is simulated. */
static inline bool is_in_simulated_code(void) { return this_thread.mpi_depth == 0 && takes_turns(); }
