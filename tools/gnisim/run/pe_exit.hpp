// How one of a job's processes has ended, as a status and in words.
#pragma once

#include <string>

#include "nic_sim/model/types.hpp"

namespace gnisim::command {

struct PeExit {
  // SIGABRT is not counted, since it is often an assertion that failed because a peer had died.
  bool is_crash() const;
  // 0 if it has exited.
  int signal() const;
  // As a shell gives it.
  int exit_status() const;
  std::string describe() const;

  Pe pe;
  // The status is the one that waitpid gives.
  int status;
};

std::string name_of_signal(int signal);

}  // namespace gnisim::command
