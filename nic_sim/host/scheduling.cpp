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

// In cores, for the cgroup and all above it. Without a quota it is infinite.
double least_quota(const std::string& mount, std::string group) {
  for (double least = HUGE_VAL;; group.erase(group.rfind('/'))) {
    const std::string folder = mount + group;
    // "QUOTA PERIOD" in version 2, and a file for each in version 1.
    std::istringstream fields(read_file(folder + "/cpu.max") + read_file(folder + "/cpu.cfs_quota_us") + ' ' +
                              read_file(folder + "/cpu.cfs_period_us"));
    if (double quota = 0, period = 0; fields >> quota >> period && quota > 0 && period > 0)
      least = std::min(least, quota / period);
    if (group.find('/') == std::string::npos) return least;
  }
}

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

int usable_cores(const std::string& root) {
  cpu_set_t allowed;
  double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  // Each line is "ID:CONTROLLERS:GROUP". Version 2 names no controllers.
  std::istringstream lines(read_file(root + "/proc/self/cgroup"));
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (controllers.empty() || (',' + controllers + ',').find(",cpu,") != std::string::npos)
      cores =
          std::min(cores, least_quota(root + "/sys/fs/cgroup" + (controllers.empty() ? "" : "/cpu"), group));
  }
  return static_cast<int>(std::ceil(cores));
}

int runnable_threads() {
  constexpr std::string_view key = "procs_running";
  const std::string counts = read_file("/proc/stat");
  const size_t found = counts.find(key);
  return found != std::string::npos
             ? static_cast<int>(std::strtol(counts.c_str() + found + key.size(), nullptr, 10))
             : 0;
}

}  // namespace gnisim
