#include "nic_sim/port/lifeline.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "nic_sim/port/voice.hpp"

namespace gnisim::port {
namespace {

std::atomic<int> lifeline{-1};
// Made in advance, because a signal handler may not format.
std::array<char, 128> last_words{"gnisim: the daemon has ended, or has ended this job\n"};

// Valgrind keeps the very last signal for itself.
int lifeline_signal() { return SIGRTMAX - 3; }

void on_signal(int /*signal*/) {
  const int saved = errno;
  check_lifeline();
  errno = saved;
}

}  // namespace

void hold_lifeline(UniqueFd pipe, Pe pe) {
  snprintf(last_words.data(), last_words.size(),
           "gnisim: PE %u: the daemon has ended, or has ended this job\n", raw(pe));
  lifeline = pipe.release();
  struct sigaction action {};
  sigaction(lifeline_signal(), nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_handler != on_signal) return;
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(lifeline_signal(), &action, nullptr);
  fcntl(lifeline, F_SETOWN, getpid());
  fcntl(lifeline, F_SETSIG, lifeline_signal());
  fcntl(lifeline, F_SETFL, O_ASYNC | O_NONBLOCK);
  check_lifeline();
}

void drop_lifeline() { UniqueFd(lifeline.exchange(-1)).reset(); }

void check_lifeline() {
  pollfd pipe{lifeline, POLLIN, 0};
  const timespec no_wait{};
  // Not poll(), which is a cancellation point.
  if (syscall(SYS_ppoll, &pipe, 1, &no_wait, nullptr, 0) == 1 && (pipe.revents & POLLHUP) != 0)
    end_without_daemon();
}

void end_without_daemon() {
  syscall(SYS_write, STDERR_FILENO, last_words.data(), std::strlen(last_words.data()));
  _exit(own_error_status);
}

}  // namespace gnisim::port
