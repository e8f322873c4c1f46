#include "nic_sim/port/crash.hpp"

#include <csignal>

#include "nic_sim/port/port.hpp"

namespace gnisim::port {
namespace {

void on_crash(int signal) {
  // Asking is not safe in a handler. If it hangs, the process still ends.
  constexpr unsigned patience_seconds = 5;
  std::signal(SIGALRM, SIG_DFL);
  alarm(patience_seconds);
  try {
    if (Port* port = Port::if_open()) port->ask(protocol::NoteCrash{gettid(), signal});
  } catch (const std::exception&) {
    // The launcher reports the signal anyway.
  }
  raise(signal);
}

}  // namespace

void show_crashes() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_crash;
    action.sa_flags = SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace gnisim::port
