#include "nic_sim/port/spin_sampler.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <string_view>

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

// Only the holder of the turn uses this.
struct Samples {
  std::array<size_t, 256> prints{};
  size_t count = 0;
  Duration cpu_time{};
  // The time at which the thread last came back from a wait in the handler, and when those waits began.
  Clock::time_point resumed;
  Clock::time_point spinning_since;
  // When a sample has last met a system call.
  Clock::time_point in_kernel_at;
} samples;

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
  // Unoptimised code keeps its counters in the frame, and a leaf's frame lies below the stack pointer.
  constexpr size_t red_zone = 128;
  std::array<std::byte, 1024> frame{};
  ProcessMemory{getpid()}.transfer(Direction::read, Address{stack - red_zone}, frame.size(), frame.data());
  return Dice(registers)
      .about(hash_of(frame.data(), frame.size()))
      .about(simulated_time->now_ns.load())
      .bits();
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

bool repeats(const ucontext_t& context) {
  if (is_back_from_kernel(context)) samples.in_kernel_at = model_now();
  if (thread_cpu_time() - samples.cpu_time < least_run) return false;
  const size_t print = print_of(context);
  const ptrdiff_t matches = std::count(samples.prints.begin(), samples.prints.end(), print);
  samples.prints[samples.count++ % samples.prints.size()] = print;
  return matches >= earlier_matches_needed;
}

// A handler may set the very flag that the thread spins on.
bool awaits_signals() {
  constexpr std::array signals = {SIGUSR1, SIGUSR2, SIGALRM, SIGINT, SIGTERM, SIGHUP};
  return std::any_of(signals.begin(), signals.end(), [](int signal) {
    struct sigaction action {};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
  });
}

void wait_for_change(Port& port) {
  if (model_now() != samples.resumed) samples.spinning_since = model_now();
  // A loop that makes system calls may wait for anything.
  const bool is_endless = samples.in_kernel_at < samples.spinning_since && !awaits_signals();
  begin_wait(port, {"a change of the memory that it spins on"}, false);
  this_thread.empty_polls = 1;
  this_thread.turn.idle_since = samples.spinning_since;
  this_thread.turn.clock_readings_time = {};
  // Each look takes several samples, so there are few of them.
  await_news({.traits = is_endless ? Seat::endless : Seat::has_real_business,
              .shortest = 5ms,
              .longest = is_endless ? 1s : 20ms});
  end_wait();
  this_thread.empty_polls = 0;
  samples.resumed = model_now();
}

void on_sample(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Seat* seat = this_thread.turn.seat;
  if (seat == nullptr) return;
  const int saved_errno = errno;
  if (takes_turns() && !seat->is_taken_away && !seat->is_asking_daemon && this_thread.hazard->regions == 0) {
    if (repeats(*static_cast<const ucontext_t*>(context))) wait_for_change(*Port::if_open());
    samples.cpu_time = thread_cpu_time();
  }
  seat->samples.fetch_add(1);
  errno = saved_errno;
}

}  // namespace

bool start_sampling_spins() {
  struct sigaction action {};
  sigaction(sampling_signal, nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_sigaction != on_sample) return false;
  action.sa_sigaction = on_sample;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  return sigaction(sampling_signal, &action, nullptr) == 0;
}

}  // namespace gnisim::port
