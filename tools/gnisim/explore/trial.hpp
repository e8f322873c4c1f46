// One of the many runs that explore makes: in a process of its own, with its output kept.
#pragma once

#include "tools/gnisim/options/options.hpp"

namespace gnisim::command {

struct Trial {
  int status = 0;
  // The run's standard output and error, mixed as they were written.
  std::string output;
  Words disturbances;
  Duration time{};
};

// Throws a Failure if gnisim itself cannot make the run.
Trial run_trial(RunOptions options);

}  // namespace gnisim::command
