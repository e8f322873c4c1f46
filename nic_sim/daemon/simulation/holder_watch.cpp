#include "nic_sim/daemon/simulation/holder_watch.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <sstream>
#include <utility>

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;

// Looks are frequent only in a job whose threads have stalled of late.
constexpr Duration quick_period = 50us;
constexpr Duration calm_period = 1ms;
constexpr Duration longest_period = 5ms;
constexpr Duration stall_memory = 20ms;
// A shorter one may be a late wake-up.
constexpr Duration noted_stall = 150us;
constexpr Duration usual_computing_patience = 2s;
constexpr Duration hasty_computing_patience = 10ms;
constexpr Duration computing_patience_once_lost = 200us;
constexpr Duration blocking_patience = 250ms;
// By so much the kernel's count of CPU time may be off.
constexpr Duration tick_error = 20ms;

bool starts_child(long call) {
#ifdef SYS_vfork
  if (call == SYS_vfork) return true;
#endif
  return call == SYS_clone || call == SYS_clone3;
}

}  // namespace

HolderWatch::HolderWatch(EventLoop& host_loop, bool is_hasty, std::function<void(const Stalled&)> on_stall,
                         std::function<bool()> is_job_stopped)
    : host_loop_(host_loop),
      computing_patience_(is_hasty ? hasty_computing_patience : usual_computing_patience),
      on_stall_(std::move(on_stall)),
      is_job_stopped_(std::move(is_job_stopped)) {}

void HolderWatch::lose_patience() { is_patient_ = false; }

void HolderWatch::watch(const Holder& holder) {
  holder_ = holder;
  stall_ = {holder.seat->entries_left, host_loop_.now()};
  if (!next_look_.is_pending()) next_look_ = host_loop_.after(quick_period, [this] { look(); });
}

void HolderWatch::look() {
  if (!holder_) return;
  const ModelTime now = host_loop_.now();
  const Seat& seat = *holder_->seat;
  const auto has_moved = [&] {
    return stall_.entries_left != seat.entries_left || seat.keeps_turn || seat.asks != seat.grants ||
           holder_->hazard->regions != 0;
  };
  if (has_moved()) stall_ = {seat.entries_left, now};
  const Duration stalled = now - stall_.since;
  if (stalled >= noted_stall) last_stall_ = now;
  const Duration period =
      now - last_stall_ > stall_memory ? calm_period : std::clamp(stalled / 8, quick_period, longest_period);
  next_look_ = host_loop_.after(period, [this] { look(); });
  if (stalled < quick_period) return;

  const ProcessStatus status = thread_status(holder_->process, holder_->thread);
  const bool is_running = status.state == 'R';
  if (status.state == 't' || (status.state == 'T' && is_job_stopped_())) {
    stall_ = {stall_.entries_left, now};
  } else if (const char* reason = is_running ? examine_running(status) : examine_resting(status, stalled);
             reason != nullptr && !has_moved()) {
    on_stall_({reason, is_running, stall_.entries_left, stall_.computed});
  }
}

const char* HolderWatch::examine_running(const ProcessStatus& status) {
  const Seat& seat = *holder_->seat;
  const uint32_t samples = seat.samples;
  if (!stall_.first_cpu_time) stall_.first_cpu_time = status.cpu_time;
  Duration computed = status.cpu_time - *stall_.first_cpu_time - tick_error;
  if (stall_.samples_at_last_signal.value_or(samples) != samples) {
    const Duration sampled(std::max<int64_t>(seat.cpu_time_ns, 0));
    if (!stall_.first_sampled_cpu_time) stall_.first_sampled_cpu_time = sampled;
    computed = std::max(computed, sampled - *stall_.first_sampled_cpu_time);
  }
  stall_.computed = std::max(computed, Duration{});
  if (computed >= (is_patient() ? computing_patience_ : computing_patience_once_lost))
    return "has run for long without a call";
  if (seat.takes_samples && std::exchange(stall_.samples_at_last_signal, samples) != samples)
    tgkill(holder_->process, holder_->thread, sampling_signal);
  return nullptr;
}

const char* HolderWatch::examine_resting(const ProcessStatus& status, Duration stalled) const {
  if (status.state == 'T') return stalled >= blocking_patience ? "has been stopped" : nullptr;
  // A first thread that has exited stays for as long as the others run.
  if (status.state == 'Z')
    return threads_of(holder_->process).size() > 1 && !holder_->seat->is_exiting
               ? "has ended its first thread"
               : nullptr;
  // A thread in a process namespace of its own cannot be seen.
  if (status.state != 'S' && status.state != '?' && status.state != 'D') return nullptr;
  std::istringstream fields(
      read_file(fmt::format("/proc/{}/task/{}/syscall", holder_->process, holder_->thread)));
  long call = -1;
  uint64_t first_argument = 0;
  fields >> call >> std::hex >> first_argument;
  // The disk comes to an end by itself, but the child of a vfork may not.
  if (status.state == 'D')
    return stalled >= blocking_patience && starts_child(call) ? "waits for the child of a vfork" : nullptr;
  if (call == SYS_futex) return "blocks on a lock, a condition or another thread";
  // No other PE can help with a slow terminal or pipe.
  const bool is_at_standard_stream =
      (call == SYS_read || call == SYS_write || call == SYS_writev) && first_argument <= STDERR_FILENO;
  return !is_patient() || (!is_at_standard_stream && stalled >= blocking_patience) ? "blocks in a system call"
                                                                                   : nullptr;
}

}  // namespace gnisim::daemon
