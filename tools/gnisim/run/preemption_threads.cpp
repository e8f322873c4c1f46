#include "tools/gnisim/run/preemption_threads.hpp"

#include <sched.h>

#include <condition_variable>
#include <mutex>

#include "nic_sim/host/scheduling.hpp"

namespace gnisim::command {
namespace {

constexpr std::chrono::microseconds wake_up_period{250};
constexpr std::chrono::milliseconds load_check_period{50};

void wake_up_while_crowded(const std::stop_token& stop, int core, int cores) {
  cpu_set_t own;
  CPU_ZERO(&own);
  CPU_SET(core, &own);
  sched_setaffinity(0, sizeof own, &own);
  ask_for_prompt_wake_ups();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  for (bool is_crowded = false; !stop.stop_requested(); is_crowded = runnable_threads() - 1 > cores) {
    for (int waits = is_crowded ? load_check_period / wake_up_period : 1; waits != 0; --waits)
      stopped.wait_for(lock, stop, is_crowded ? wake_up_period : load_check_period, [] { return false; });
  }
}

}  // namespace

PreemptionThreads::PreemptionThreads(size_t pes) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0 || pes <= static_cast<size_t>(CPU_COUNT(&cores)))
    return;
  try {
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &cores)) threads_.emplace_back(wake_up_while_crowded, core, CPU_COUNT(&cores));
    }
  } catch (const std::system_error&) {
    // The threads only shorten waits, so the job can run without them.
  }
}

}  // namespace gnisim::command
