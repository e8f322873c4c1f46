// Runs one job from start to end, for gnisim run, explore and aprun alike. It hands an MPI program to that
// MPI's launcher, starts or finds the daemon, opens a launch there, and sets up the environment that the PEs
// inherit. The supervisor does the rest.
#pragma once

#include "tools/gnisim/run/plan.hpp"

namespace gnisim::command {

Plan plan_for(RunOptions options);
Verdict launch(Plan plan);

// The command gnisim run.
int run(const Words& words);

}  // namespace gnisim::command
