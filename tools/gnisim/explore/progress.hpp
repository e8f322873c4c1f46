// What explore or sweep is doing: on a terminal a bar that is redrawn in place, and else a line now and then.
#pragma once

#include <unistd.h>

#include <string>

#include "nic_sim/host/clock.hpp"

namespace gnisim::command {

class Progress {
 public:
  void show(std::string label, uint64_t done, uint64_t all);
  // Call this often.
  void refresh();
  // Before anything else is printed.
  void clear();

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  std::string label_;
  uint64_t filled_ = 0;
  const Clock::time_point begin_ = Clock::now();
  Clock::time_point last_shown_ = begin_;
};

}  // namespace gnisim::command
