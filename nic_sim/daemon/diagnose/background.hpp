// Keeps slow work, such as reading debug information and stopping threads, off the thread that moves traffic.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::daemon {

class Background {
 public:
  virtual ~Background() = default;

  // Runs `work` on another thread, one at a time, and then `then` on this one. `work` must not throw.
  virtual void run(std::function<void()> work, std::function<void()> then) = 0;
  // Forks at a moment when no such work is half done, so that the child may use whatever that uses.
  virtual pid_t fork() = 0;
  virtual void read_to_end(UniqueFd pipe, std::function<void(const std::string&)> then) = 0;
};

}  // namespace gnisim::daemon
