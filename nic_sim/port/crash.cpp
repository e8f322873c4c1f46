#include "nic_sim/port/crash.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/port/turns.hpp"
#include "nic_sim/port/wait_log.hpp"

namespace gnisim::port {
namespace {

volatile sig_atomic_t crash_signal = 0;

void end_by_crash_signal(int /*signal*/) {
  std::signal(crash_signal, SIG_DFL);
  raise(crash_signal);
}

void on_crash(int signal) {
  // Asking is not safe in a handler. If it hangs, the process still ends.
  constexpr unsigned patience_seconds = 5;
  count_computation();
  crash_signal = signal;
  std::signal(SIGALRM, end_by_crash_signal);
  alarm(patience_seconds);
  try {
    // A race may be the very cause of the crash.
    flush_accesses();
    const OutsideTurns outside;
    if (Port* port = Port::if_open()) port->ask(protocol::NoteCrash{gettid(), signal});
  } catch (const std::exception&) {
    // The launcher reports the signal anyway.
  }
  end_by_crash_signal(signal);
}

// These libraries handle a crash only to print raw addresses, which would run into our report and bury it.
// Any other handler may mend its cause.
bool only_reports(const struct sigaction& action) {
  if (action.sa_handler == SIG_DFL) return true;
  constexpr std::array libraries = {"/libopen-pal.", "/libmpi.",        "/libmpich.", "/libucs.",
                                    "/libgfortran.", "/libinfinipath.", "/libpsm"};
  const std::string module = locate_code(reinterpret_cast<const void*>(action.sa_handler)).module;
  return std::any_of(libraries.begin(), libraries.end(),
                     [&](const char* library) { return module.find(library) != std::string::npos; });
}

}  // namespace

void show_crashes() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || !only_reports(action)) continue;
    action = {};
    action.sa_handler = on_crash;
    action.sa_flags = SA_RESETHAND | SA_NODEFER;
    sigaction(signal, &action, nullptr);
  }
}

void tell_of_exit(int status, const char* reason, protocol::FailureCause cause) try {
  count_computation();
  if (const Port* port = Port::if_open(); port != nullptr && port->is_own_process()) log_exit();
  (status & 0xFF) == 0 ? note(GNISIM_NOTE_EXIT, 0) : flush_accesses();
  note_exit((status & 0xFF) == 0);
  if ((status & 0xFF) == 0) return;
  Port* port = Port::if_open();
  if (port != nullptr && port->job().shows_crashes)
    port->ask(protocol::NoteFailure{status & 0xFF, port->current_site(), reason, cause});
} catch (const std::exception&) {
  // The launcher reports the status anyway.
}

}  // namespace gnisim::port
