// Gets the right to trace a process. Under Yama a process admits its launcher's descendants, and neither a
// standing daemon nor a debugger is one of those.
#pragma once

#include "nic_sim/daemon/tables/process.hpp"

namespace gnisim::daemon {

// Has the process name that one as its tracer.
void ask_to_admit(const Process& process, int32_t tracer);

// While this lives, the process admits the caller, if it is awake to be asked.
class TraceAdmission {
 public:
  explicit TraceAdmission(const Process& process);
  TraceAdmission(const TraceAdmission&) = delete;
  ~TraceAdmission();

 private:
  const Process& process_;
  bool has_asked_;
};

}  // namespace gnisim::daemon
