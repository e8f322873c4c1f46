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
constexpr Duration computing_patience = 500ms;
constexpr Duration blocking_patience = 250ms;
constexpr Duration patience_once_lost = 200us;

}  // namespace

void HolderWatch::watch(const Holder& holder) {
  holder_ = holder;
  stall_ = {time_.now_ns, host_loop_.now()};
  if (!next_look_.is_pending()) next_look_ = host_loop_.after(quick_period, [this] { look(); });
}

void HolderWatch::look() {
  if (!holder_) return;
  const ModelTime now = host_loop_.now();
  if (stall_.stamp != time_.now_ns || holder_->seat->is_asking_daemon) stall_ = {time_.now_ns, now};
  const Duration stalled = now - stall_.since;
  if (stalled >= quick_period) {
    last_stall_ = now;
    if (const char* reason = examine(stalled)) return take_away_(reason);
  }
  const Duration period =
      now - last_stall_ > stall_memory ? calm_period : std::clamp(stalled / 8, quick_period, longest_period);
  next_look_ = host_loop_.after(period, [this] { look(); });
}

const char* HolderWatch::examine(Duration stalled) {
  const ProcessStatus status = thread_status(holder_->process, holder_->thread);
  if (status.state == 'T' && !is_job_stopped_())
    return stalled >= blocking_patience ? "has been stopped" : nullptr;
  if (status.is_stopped()) stall_ = {stall_.stamp, host_loop_.now()};
  // A thread in a process namespace of its own cannot be seen.
  if (status.state == 'S' || status.state == '?') return examine_blocked(stalled);
  // A first thread that has exited stays for as long as the others run.
  if (status.state == 'Z' && threads_of(holder_->process).size() > 1) return "has ended its first thread";
  if (status.state != 'R') return nullptr;
  if (!stall_.first_cpu_time) stall_.first_cpu_time = status.cpu_time;
  if (is_patient_ ? status.cpu_time - *stall_.first_cpu_time >= computing_patience
                  : stalled >= patience_once_lost)
    return "has run for half a second without a call";
  const uint32_t samples = holder_->seat->samples;
  if (is_patient_ && holder_->seat->takes_samples &&
      std::exchange(stall_.samples_at_last_signal, samples) != samples)
    tgkill(holder_->process, holder_->thread, sampling_signal);
  return nullptr;
}

const char* HolderWatch::examine_blocked(Duration stalled) const {
  std::istringstream fields(
      read_file(fmt::format("/proc/{}/task/{}/syscall", holder_->process, holder_->thread)));
  long call = -1;
  uint64_t first_argument = 0;
  fields >> call >> std::hex >> first_argument;
  // The thread may have come to one of our own waits since we first looked.
  const Seat& seat = *holder_->seat;
  if (seat.asks != seat.grants || seat.is_asking_daemon || stall_.stamp != time_.now_ns) return nullptr;
  if (call == SYS_futex) return "blocks on a lock, a condition or another thread";
  // No other PE can help with a slow terminal or pipe.
  const bool is_at_standard_stream =
      (call == SYS_read || call == SYS_write || call == SYS_writev) && first_argument <= STDERR_FILENO;
  return !is_patient_ || (!is_at_standard_stream && stalled >= blocking_patience) ? "blocks in a system call"
                                                                                  : nullptr;
}

}  // namespace gnisim::daemon
