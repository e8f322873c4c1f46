#include "nic_sim/port/lifeline.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "nic_sim/host/kept_fd.hpp"
#include "nic_sim/host/socket_file.hpp"
#include "nic_sim/port/ancestors.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::port {
namespace {

// Valid while `shared` is set.
FdIdentity lifeline;
// Made in advance, because a signal handler may not format.
std::array<char, 128> last_words{"gnisim: the daemon has ended, or has ended this job\n"};

std::array<char, 128> socket_to_remove;
std::atomic<ProcessPage*> shared{nullptr};

void on_signal(int /*signal*/) {
  const int saved = errno;
  check_lifeline();
  // A peer has killed this PE. Our _exit would talk to the daemon.
  if (const ProcessPage* page = shared; page != nullptr && page->exit_status != 0)
    syscall(SYS_exit_group, page->exit_status.load());
  if (ProcessPage* page = shared; page != nullptr && page->wanted_tracer != 0) {
    int32_t tracer = page->wanted_tracer;
    tracer > 0 ? static_cast<void>(prctl(PR_SET_PTRACER, tracer)) : admit_launcher_again();
    page->wanted_tracer.compare_exchange_strong(tracer, 0);
  }
  errno = saved;
}

}  // namespace

void hold_lifeline(UniqueFd pipe, Pe pe, ProcessPage& page, const std::string& socket_path) {
  lifeline = KeptFd(std::move(pipe)).release();
  shared = &page;
  snprintf(socket_to_remove.data(), socket_to_remove.size(), "%s", socket_path.c_str());
  snprintf(last_words.data(), last_words.size(),
           "gnisim: PE %u: the daemon has ended, or has ended this job\n", raw(pe));

  struct sigaction action {};
  sigaction(protocol::daemon_signal(), nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_handler != on_signal) return;
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(protocol::daemon_signal(), &action, nullptr);
  fcntl(lifeline.get(), F_SETOWN, getpid());
  fcntl(lifeline.get(), F_SETSIG, protocol::daemon_signal());
  fcntl(lifeline.get(), F_SETFL, O_ASYNC | O_NONBLOCK);
  check_lifeline();
}

Duration lifeline_period() {
  // All PEs of a job together look no more than 1,000 times a second.
  const Port* port = Port::if_open();
  return std::chrono::milliseconds(
      std::max<size_t>(250, port != nullptr ? port->job().node_of_pe.size() : 0));
}

void drop_lifeline() {
  shared = nullptr;
  UniqueFd(std::exchange(lifeline, {}).get()).reset();
}

void check_lifeline() {
  if (shared == nullptr) return;
  pollfd pipe{lifeline.get(), POLLIN, 0};
  if (pipe.fd < 0) end_without_descriptors();
  const timespec no_wait{};
  // Not poll(), which is a cancellation point.
  if (syscall(SYS_ppoll, &pipe, 1, &no_wait, nullptr, 0) == 1 && (pipe.revents & POLLHUP) != 0)
    end_without_daemon();
}

void end_without_descriptors() {
  say("the program has closed descriptors of gnisim, so it has lost its NIC; close only those that it has "
      "opened");
  _exit(own_error_status);
}

void end_without_daemon() {
  // Then the daemon has said why.
  if (const ProcessPage* page = shared; page != nullptr && page->exit_status != 0) _exit(page->exit_status);
  syscall(SYS_write, STDERR_FILENO, last_words.data(), std::strlen(last_words.data()));
  if (socket_to_remove[0] != '\0') remove_once_deserted(socket_to_remove.data());
  _exit(own_error_status);
}

}  // namespace gnisim::port
