// Looks into another process, as a debugger would.
#pragma once

#include <sys/types.h>

#include "nic_sim/model/types.hpp"
#include "nic_sim/observe/symbolizer.hpp"

namespace gnisim::observe {

struct ThreadStack {
  pid_t id = 0;
  CallStack stack;
  // Why there is no stack, if there is none.
  std::string trouble;
};

// Each thread stops for a moment. One that was stopped stays so.
std::vector<ThreadStack> sample_stacks(pid_t process, Symbolizer& symbolizer);

// The name of the static variable there, or nothing.
std::string variable_at(pid_t process, Address address);

}  // namespace gnisim::observe
