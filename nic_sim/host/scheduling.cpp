#include "nic_sim/host/scheduling.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "nic_sim/host/proc.hpp"

namespace gnisim {
namespace {

// The kernel's sched_attr, which older C libraries lack.
struct Attributes {
  uint32_t size;
  uint32_t policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t slice_ns;
  uint64_t deadline_ns;
  uint64_t period_ns;
};

}  // namespace

void ask_for_prompt_wake_ups() {
  prctl(PR_SET_TIMERSLACK, 1);
  // From Linux 6.12 a thread with a shorter slice goes first when it wakes. Earlier kernels ignore this.
  constexpr uint64_t shortest_slice_ns = 100'000;
  Attributes attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
      attributes.policy != SCHED_OTHER)
    return;
  attributes.slice_ns = shortest_slice_ns;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

int runnable_threads() {
  std::istringstream fields(read_file("/proc/loadavg"));
  double average = 0;
  int runnable = 0;
  fields >> average >> average >> average >> runnable;
  return runnable;
}

int crowding_at(double load_per_core) {
  constexpr double crowding_max = 6;
  return static_cast<int>(std::lround(std::clamp(load_per_core, 1.0, crowding_max)));
}

int host_crowding() {
  double load = 0;
  getloadavg(&load, 1);
  return crowding_at(load / static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN)));
}

int crowding_now(int own_threads) {
  constexpr long crowding_max = 20;
  return static_cast<int>(
      std::clamp((runnable_threads() - own_threads) / sysconf(_SC_NPROCESSORS_ONLN), 1L, crowding_max));
}

}  // namespace gnisim
