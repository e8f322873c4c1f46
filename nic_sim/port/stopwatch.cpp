#include "nic_sim/port/stopwatch.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/port/outside_watch.hpp"

namespace gnisim::port {
namespace {

// After a sleep each gap meets code and data that the last has not, until a loop comes round.
constexpr uint32_t cold_gaps = 8;

Duration read_by_system_call(clockid_t clock) {
  timespec time{};
  syscall(SYS_clock_gettime, clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// Our own readings must not spoil the proof that a loop is endless.
Duration read_past_watch(clockid_t clock) {
  pause_outside_watch();
  const Duration time = read_by_system_call(clock);
  resume_outside_watch();
  return time;
}

Duration wall_time() {
  return is_outside_watched() ? read_past_watch(CLOCK_MONOTONIC) : Clock::now().time_since_epoch();
}

}  // namespace

Duration thread_cpu_time() { return read_by_system_call(CLOCK_THREAD_CPUTIME_ID); }

void Stopwatch::start() {
  // A thread that loses its core is without it for longer than this.
  constexpr std::chrono::microseconds shortest_absence{20};
  const Duration now = wall_time();
  if (now - wall_ >= shortest_absence) return restart();
  cpu_ += now - std::exchange(wall_, now);
  left_out_ns_ = 0;
}

void Stopwatch::restart() {
  cpu_ = read_past_watch(CLOCK_THREAD_CPUTIME_ID);
  wall_ = wall_time();
  left_out_ns_ = 0;
  cold_gaps_left_ = cold_gaps;
}

Stopwatch::Gap Stopwatch::stop() {
  const Duration now = wall_time();
  const Duration passed = now - std::exchange(wall_, now);
  const Duration left_out(left_out_ns_);
  const bool was_cold = cold_gaps_left_ != 0;
  cold_gaps_left_ -= was_cold ? 1 : 0;
  if (passed < threshold) return cpu_ += passed, Gap{};
  const Duration cpu_at_start = std::exchange(cpu_, read_past_watch(CLOCK_THREAD_CPUTIME_ID));
  wall_ = wall_time();
  // The CPU time includes parts of its own readings, which the wall time does not.
  const Duration computed = std::min(passed, cpu_ - cpu_at_start) - left_out;
  const Duration least =
      left_out != Duration{} ? threshold_after_signal : (was_cold ? threshold_after_sleep : threshold);
  return {computed >= least ? computed : Duration{}, passed - computed >= threshold};
}

}  // namespace gnisim::port
