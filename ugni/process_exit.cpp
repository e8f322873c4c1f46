// The ways to end a process that run no exit handlers. They must not lose the counts of repeated
// explanations, nor the run's findings where no launcher judges it.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/leak_check.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/port/turns.hpp"
#include "nic_sim/port/wait_log.hpp"

namespace {

using gnisim::port::Port;

int judged(int status) {
  // The child of a vfork has its parent's port.
  if (Port::if_open() != nullptr && Port::if_open()->is_own_process()) {
    gnisim::port::flush_accesses();
    gnisim::port::log_exit();
  }
  gnisim::port::note_exit((status & 0xFF) == 0);
  if ((status & 0xFF) != 0 || !Port::awaits_judgement()) return status;
  // A signal handler may be the caller, in the middle of a request. If asking hangs, the process still ends.
  // Across hosts it must wait for the others.
  constexpr unsigned patience_seconds = 10;
  if (!Port::if_open()->job().spans_hosts()) {
    std::signal(SIGALRM, SIG_DFL);
    alarm(patience_seconds);
  }
  return Port::take_judgement();
}

// After the program's own destructors, also in a static program.
[[gnu::destructor(101)]] void finish_process() {
  gnisim::port::tell_of_repeats();
  gnisim::port::hide_untouched_memory_from_valgrind();
}

[[noreturn]] void end_process(int status) {
  finish_process();
  for (;;) syscall(SYS_exit_group, status);
}

// The status of a quick_exit is not known here, so a failure of the program's own may give way to gnisim's.
[[gnu::constructor]] void hook_quick_exit() {
  at_quick_exit([] {
    if (const int status = judged(0); status != 0) end_process(status);
    finish_process();
  });
}

}  // namespace

extern "C" {
[[gnu::weak]] void _exit(int status) { end_process(judged(status)); }
[[gnu::weak]] void _Exit(int status) noexcept { end_process(judged(status)); }
}
