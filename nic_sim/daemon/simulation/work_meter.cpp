#include "nic_sim/daemon/simulation/work_meter.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace gnisim::daemon {

WorkMeter::WorkMeter(EventLoop& host_loop, const SimulatedTime& time, uint32_t pes,
                     std::function<Phase()> phase, std::function<void()> on_look)
    : host_loop_(host_loop),
      time_(time),
      // A look reads a file for each process.
      period_(std::chrono::milliseconds(std::max(20U, pes))),
      phase_(std::move(phase)),
      on_look_(std::move(on_look)),
      next_look_(host_loop.after(period_, [this] { look(); })) {}

void WorkMeter::note_progress() {
  longest_idleness_ = std::max(longest_idleness_, idleness());
  forgive();
}

Duration WorkMeter::cpu_time() const {
  Duration sum{};
  for (const auto& [process, last_seen] : cpu_times_) sum += process_status(process).cpu_time;
  return sum;
}

bool WorkMeter::are_all_stopped() const {
  return !cpu_times_.empty() && std::all_of(cpu_times_.begin(), cpu_times_.end(), [](const auto& entry) {
    return process_status(entry.first).is_stopped();
  });
}

void WorkMeter::look() {
  next_look_ = host_loop_.after(period_, [this] { look(); });
  const bool has_clock_moved = std::exchange(last_stamp_, time_.now_ns) != time_.now_ns;
  const Phase phase = phase_();
  if (has_clock_moved && phase == Phase::in_turns && !is_frozen_) {
    for (auto& [process, cpu_time] : cpu_times_) cpu_time.reset();
    return;
  }
  bool is_any_running = false;
  bool is_any_traced = false;
  Duration computed{};
  for (auto& [process, cpu_time] : cpu_times_) {
    const ProcessStatus status = process_status(process);
    is_any_running |= status.is_running();
    is_any_traced |= status.state == 't';
    computed = std::max<Duration>(
        computed, status.cpu_time - std::exchange(cpu_time, status.cpu_time).value_or(status.cpu_time));
  }
  is_frozen_ = is_any_traced || are_all_stopped();
  // While the clock moves, the simulation counts all but computation itself.
  if (!is_frozen_ && phase != Phase::awaits_user &&
      (!has_clock_moved || phase == Phase::has_threads_computing))
    count(is_any_running || computed != Duration{} ? std::min(computed, 2 * period_) : period_);
  on_look_();
}

}  // namespace gnisim::daemon
