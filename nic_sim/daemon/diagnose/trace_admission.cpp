#include "nic_sim/daemon/diagnose/trace_admission.hpp"

#include <chrono>
#include <csignal>
#include <thread>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::daemon {

void ask_to_admit(const Process& process, int32_t tracer) {
  process.page().wanted_tracer = tracer;
  kill(process.pid, protocol::daemon_signal());
}

TraceAdmission::TraceAdmission(const Process& process)
    : process_(process), has_asked_(!may_trace(process.pid)) {
  if (!has_asked_) return;
  ask_to_admit(process, getpid());
  const auto deadline = Clock::now() + std::chrono::milliseconds(200);
  while (process.page().wanted_tracer != 0 && Clock::now() < deadline &&
         !process_status(process.pid).is_stopped())
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

TraceAdmission::~TraceAdmission() {
  if (has_asked_) ask_to_admit(process_, ProcessPage::usual_tracer);
}

}  // namespace gnisim::daemon
