#include "nic_sim/port/spin_sampler.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <string_view>
#include <utility>

#include "nic_sim/port/turns.hpp"
#include "nic_sim/port/wait.hpp"
#include "nic_sim/state/process_memory.hpp"

namespace gnisim::port {
namespace {

using namespace std::chrono_literals;

// An instruction that faults can be met twice with the same registers.
constexpr ptrdiff_t earlier_matches_needed = 2;
// With less CPU time between two samples, the thread may not have run in between.
constexpr Duration least_run = 15us;
// A debugger that steps takes each signal at the same instruction, and that costs the thread CPU time too.
constexpr Duration least_run_if_debugged = 2ms;
constexpr uint64_t tight_loop_bytes = 256;
constexpr uint64_t yield_bytes = 16;

// Only the holder of the turn uses this.
struct Samples {
  std::array<size_t, 256> prints{};
  size_t count = 0;
  Duration cpu_time{};
  Duration cpu_time_at_print{};
  // When the thread last came back from a wait in the handler, and when it last made a call before that.
  Clock::time_point resumed;
  Clock::time_point spinning_since;
  // The instructions at which the thread has been met since then.
  uint64_t lowest_place = 0;
  uint64_t highest_place = 0;
  // Counters of outer loops lie in the callers' frames.
  std::array<std::byte, size_t{64} << 10> stack{};
} sampled;

Duration thread_cpu_time() {
  timespec time{};
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

size_t hash_of(const void* bytes, size_t count) {
  return std::hash<std::string_view>()({static_cast<const char*>(bytes), count});
}

// The clock is part of it, so that prints from before a call or a wait match none from after.
size_t print_of(const ucontext_t& context) {
  const mcontext_t& machine = context.uc_mcontext;
#if defined(__x86_64__)
  const auto stack = static_cast<uint64_t>(machine.gregs[REG_RSP]);
  const size_t registers = hash_of(machine.gregs, (REG_RIP + 1) * sizeof(greg_t)) ^
                           hash_of(machine.fpregs->_st, sizeof machine.fpregs->_st) ^
                           hash_of(machine.fpregs->_xmm, sizeof machine.fpregs->_xmm);
#else
  const uint64_t stack = machine.sp;
  const size_t registers = hash_of(&machine, sizeof machine);
#endif
  // A leaf's frame lies below the stack pointer. The read ends at the top of the stack.
  constexpr size_t red_zone = 128;
  auto& frames = sampled.stack;
  ProcessMemory{getpid()}.transfer(Direction::read, Address{stack - red_zone}, frames.size(), frames.data());
  return Dice(registers)
      .about(hash_of(frames.data(), frames.size()))
      .about(simulated_time->now_ns.load())
      .bits();
}

uint64_t place_of(const ucontext_t& context) {
#if defined(__x86_64__)
  return static_cast<uint64_t>(context.uc_mcontext.gregs[REG_RIP]);
#else
  return context.uc_mcontext.pc;
#endif
}

bool is_back_from_kernel(const ucontext_t& context) {
#if defined(__x86_64__)
  // The instruction leaves the address that follows it in this register.
  return context.uc_mcontext.gregs[REG_RCX] == context.uc_mcontext.gregs[REG_RIP];
#else
  constexpr uint32_t supervisor_call = 0xD400'0001;
  uint32_t previous = 0;
  ProcessMemory{getpid()}.transfer(Direction::read, Address{context.uc_mcontext.pc - sizeof previous},
                                   sizeof previous, reinterpret_cast<std::byte*>(&previous));
  return previous == supervisor_call;
#endif
}

// A busy host may deliver the next signal before the thread has run one instruction. Its registers then
// repeat whatever it does.
bool has_run_since_last_sample([[maybe_unused]] ucontext_t& context) {
#if defined(__x86_64__)
  // The processor clears this flag when it has completed an instruction.
  constexpr greg_t resume_flag = 1 << 16;
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  if ((std::exchange(flags, flags | resume_flag) & resume_flag) != 0) return false;
#endif
  if (!simulated_time->is_debugged) return thread_cpu_time() - sampled.cpu_time >= least_run;
  if (thread_cpu_time() - sampled.cpu_time_at_print < least_run_if_debugged) return false;
  sampled.cpu_time_at_print = thread_cpu_time();
  return true;
}

// A thread that is stopped would keep such a timer from ever firing.
bool has_cpu_timer() { return is_timer_set(ITIMER_VIRTUAL) || is_timer_set(ITIMER_PROF); }

bool repeats(ucontext_t& context) {
  const uint64_t place = place_of(context);
  if (model_now() != sampled.resumed) {
    sampled.spinning_since = sampled.resumed = model_now();
    sampled.lowest_place = sampled.highest_place = place;
  }
  sampled.lowest_place = std::min(sampled.lowest_place, place);
  sampled.highest_place = std::max(sampled.highest_place, place);
  // A system call changes what we cannot see. A static program's yield comes here too, and changes nothing.
  if (is_back_from_kernel(context) && place - reinterpret_cast<uint64_t>(&sched_yield) > yield_bytes) {
    sampled.prints = {};
    return false;
  }
  if (!has_run_since_last_sample(context)) return false;
  const size_t print = print_of(context);
  const ptrdiff_t matches = std::count(sampled.prints.begin(), sampled.prints.end(), print);
  sampled.prints[sampled.count++ % sampled.prints.size()] = print;
  return matches >= earlier_matches_needed;
}

void wait_for_change(Port& port) {
  // A wider loop may keep count in memory that we do not look at. Where the samples have fallen is the host's
  // doing, so it must have no part in how long the wait is.
  const bool is_tight = sampled.highest_place - sampled.lowest_place <= tight_loop_bytes;
  const bool has_handlers = awaits_signals();
  const int traits = Seat::spinning | (has_handlers && is_timer_set(ITIMER_REAL) ? Seat::awaits_alarm : 0) |
                     (has_handlers ? Seat::has_real_business : (is_tight ? Seat::endless : 0));
  begin_wait(port, {"a change of the memory that it spins on"}, false);
  this_thread.empty_polls = 1;
  this_thread.turn.idle_since = sampled.spinning_since;
  this_thread.turn.clock_readings_time = {};
  // Each look takes several samples, so there are few of them.
  await_news({.traits = static_cast<uint8_t>(traits), .shortest = 5ms, .longest = has_handlers ? 20ms : 1s});
  sampled.lowest_place = unlimited;
  sampled.highest_place = 0;
  end_wait();
  this_thread.empty_polls = 0;
  sampled.resumed = model_now();
}

void on_sample(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Seat* seat = this_thread.turn.seat;
  if (seat == nullptr) return;
  const int saved_errno = errno;
  if (takes_turns() && seat->entries_left > 0 && !seat->keeps_turn && this_thread.hazard->regions == 0 &&
      !simulated_time->lets_spins_run) {
    if (repeats(*static_cast<ucontext_t*>(context)) && !has_cpu_timer()) wait_for_change(*Port::if_open());
    sampled.cpu_time = thread_cpu_time();
  }
  seat->cpu_time_ns = thread_cpu_time().count();
  seat->samples.fetch_add(1);
  errno = saved_errno;
}

}  // namespace

bool awaits_signals() {
  constexpr std::array signals = {SIGUSR1, SIGUSR2, SIGALRM, SIGINT, SIGTERM, SIGHUP, SIGIO, SIGCONT};
  return std::any_of(signals.begin(), signals.end(), [](int signal) {
    struct sigaction action {};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
  });
}

bool start_sampling_spins() {
  struct sigaction action {};
  sigaction(sampling_signal, nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_sigaction != on_sample) return false;
  action.sa_sigaction = on_sample;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  // A cancellation cannot unwind from the middle of the handler. Its signal is one that sigaddset refuses.
  action.sa_mask.__val[0] |= 1UL << (__SIGRTMIN - 1);
  return sigaction(sampling_signal, &action, nullptr) == 0;
}

}  // namespace gnisim::port
