// Tells a deadlock that is certain from a job that is only slow.
#pragma once

#include <chrono>
#include <map>

#include "nic_sim/daemon/jobs/job.hpp"

namespace gnisim::daemon {

class DeadlockWatch {
 public:
  // This long must lie between two calls. A waiting thread of a small job looks again four times a second.
  static constexpr std::chrono::milliseconds period{750};

  // True if, ever since an earlier call, nothing has been in flight and every thread has been in one endless
  // wait of ours, and has looked again in vain.
  bool is_certain(const Job& job);

 private:
  struct Seen {
    uint32_t epoch;
    uint32_t looks;
  };

  // By thread. Empty unless all are blocked.
  static std::map<pid_t, Seen> look_at(const Job& job);

  std::map<pid_t, Seen> before_;
};

}  // namespace gnisim::daemon
