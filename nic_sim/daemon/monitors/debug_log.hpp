// Writes a job's events to the daemon's log. Each line names the job, and each line about a transfer its
// number, so that one of either can be followed with grep.
#pragma once

#include "nic_sim/daemon/traffic/events.hpp"

namespace gnisim::daemon {

class DebugLog {
 public:
  explicit DebugLog(JobId job) : job_(job) {}

  template <class Kind>
  void on(const Kind& event, ModelTime /*time*/) const {
    write(event);
  }

 private:
  void write(const Event& any) const;

  JobId job_;
};

}  // namespace gnisim::daemon
