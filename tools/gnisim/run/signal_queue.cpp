#include "tools/gnisim/run/signal_queue.hpp"

#include <algorithm>

#include "nic_sim/host/system_error.hpp"

namespace gnisim::command {
namespace {

UniqueFd divert_signals(std::span<const int> signals, sigset_t& original_mask) {
  sigset_t diverted;
  sigemptyset(&diverted);
  for (const int signal : signals) sigaddset(&diverted, signal);
  sigprocmask(SIG_BLOCK, &diverted, &original_mask);
  return UniqueFd(checked(signalfd(-1, &diverted, SFD_CLOEXEC), "cannot watch signals"));
}

}  // namespace

SignalQueue::SignalQueue(boost::asio::io_context& io, std::span<const int> signals)
    : queue_(io, divert_signals(signals, original_mask_)) {}

std::optional<signalfd_siginfo> SignalQueue::take() {
  signalfd_siginfo signal{};
  return read(queue_.fd(), &signal, sizeof signal) == sizeof signal ? std::optional(signal) : std::nullopt;
}

bool SignalQueue::is_interruption(int signal) {
  struct sigaction action {};
  return std::count(interruptions.begin(), interruptions.end(), signal) != 0 &&
         sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
}

bool SignalQueue::is_pending(int signal) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, signal) != 0;
}

}  // namespace gnisim::command
