#include "nic_sim/port/outside_watch.hpp"

#include <sys/prctl.h>
#include <ucontext.h>

#include <csignal>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/host/proc.hpp"

namespace gnisim::port {

#if defined(__x86_64__)
namespace {

// The kernel reads this at each system call.
volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;
volatile bool is_watching = false;
struct sigaction usual_fault_action;

// The program must find its handlers as it has left them.
void lift_traps() {
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  is_watching = false;
  prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0);
  prctl(PR_SET_TSC, PR_TSC_ENABLE);
  sigaction(SIGSEGV, &usual_fault_action, nullptr);
  std::signal(SIGSYS, SIG_DFL);
}

// The instruction is then tried again. If it has faulted for another reason, it does so once more.
void on_trap(int signal, siginfo_t* /*info*/, void* context) {
  constexpr greg_t system_call_bytes = 2;
  lift_traps();
  if (signal == SIGSYS) static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP] -= system_call_bytes;
}

bool may_trap() {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  struct sigaction action {};
  sigaction(SIGSYS, nullptr, &action);
  return action.sa_handler == SIG_DFL && sigismember(&blocked, SIGSYS) == 0 &&
         sigismember(&blocked, SIGSEGV) == 0 && !memory_tools::is_under_valgrind() && !is_traced();
}

}  // namespace

bool start_outside_watch() {
  if (!may_trap() || prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) != 0)
    return false;
  struct sigaction action {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO;
  // Another handler's system call would trap while SIGSYS is blocked, and that kills.
  sigfillset(&action.sa_mask);
  sigaction(SIGSYS, &action, nullptr);
  sigaction(SIGSEGV, &action, &usual_fault_action);
  is_watching = true;
  if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) lift_traps();
  return is_watching;
}

bool is_outside_watched() { return is_watching; }

void pause_outside_watch() { selector = SYSCALL_DISPATCH_FILTER_ALLOW; }

void resume_outside_watch() {
  if (is_watching) selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

bool end_outside_watch() {
  if (!is_watching) return true;
  lift_traps();
  return false;
}
#else
bool start_outside_watch() { return false; }
bool is_outside_watched() { return false; }
void pause_outside_watch() {}
void resume_outside_watch() {}
bool end_outside_watch() { return true; }
#endif

}  // namespace gnisim::port
