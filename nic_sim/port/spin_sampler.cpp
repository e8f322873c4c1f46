#include "nic_sim/port/spin_sampler.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "nic_sim/port/costs.hpp"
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
// About what the kernel takes to deliver a signal and to come back from it.
constexpr Duration signal_time = 4us;

struct Sample {
  size_t print = 0;
  // The rest is for --timing. The print of all but the integer registers, and the computation so far.
  size_t memory_print = 0;
  uint64_t place = 0;
  Duration computed{};
};

// Only the holder of the turn uses this.
struct Samples {
  // Of the current stretch, in a circle.
  std::array<Sample, 256> taken{};
  size_t count = 0;
  Duration cpu_time{};
  Duration cpu_time_at_print{};
  // The moment at which the thread last came back from a wait in the handler, and when it last made a call
  // before that.
  uint64_t resumed = 0;
  Clock::time_point spinning_since;
  // The instructions at which the thread has been met since then.
  uint64_t lowest_place = 0;
  uint64_t highest_place = 0;
  // Counters of outer loops lie in the callers' frames.
  std::array<std::byte, size_t{64} << 10> stack{};
} sampled;

size_t hash_of(const void* bytes, size_t count) {
  return std::hash<std::string_view>()({static_cast<const char*>(bytes), count});
}

// It changes with each call and each wait.
uint64_t moment() {
  return Dice(simulated_time->turn)
      .about(simulated_time->now_ns.load())
      .about(this_thread.turn.seat->entries_left.load())
      .bits();
}

Sample sample_of(const ucontext_t& context) {
  const mcontext_t& machine = context.uc_mcontext;
#if defined(__x86_64__)
  const auto stack = static_cast<uint64_t>(machine.gregs[REG_RSP]);
  const size_t registers = hash_of(machine.gregs, (REG_RIP + 1) * sizeof(greg_t));
  const size_t vectors = hash_of(machine.fpregs->_st, sizeof machine.fpregs->_st) ^
                         hash_of(machine.fpregs->_xmm, sizeof machine.fpregs->_xmm);
#else
  const uint64_t stack = machine.sp;
  const size_t registers = hash_of(&machine, offsetof(mcontext_t, __reserved));
  const size_t vectors = hash_of(machine.__reserved, sizeof machine.__reserved);
#endif
  // A leaf's frame lies below the stack pointer. The read ends at the top of the stack.
  constexpr size_t red_zone = 128;
  auto& frames = sampled.stack;
  ProcessMemory{getpid()}.transfer(Direction::read, Address{stack - red_zone}, frames.size(), frames.data());
  const size_t memory = Dice(vectors).about(hash_of(frames.data(), frames.size())).bits();
  return {Dice(registers).about(memory).bits(), memory};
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

bool repeats(ucontext_t& context, Duration computed) {
  const uint64_t place = place_of(context);
  if (const uint64_t now = moment(); std::exchange(sampled.resumed, now) != now) {
    sampled.spinning_since = model_now();
    sampled.count = 0;
    sampled.lowest_place = sampled.highest_place = place;
  }
  sampled.lowest_place = std::min(sampled.lowest_place, place);
  sampled.highest_place = std::max(sampled.highest_place, place);
  // A system call changes what we cannot see. A static program's yield comes here too, and changes nothing.
  if (is_back_from_kernel(context) && place - reinterpret_cast<uint64_t>(&sched_yield) > yield_bytes) {
    for (Sample& earlier : sampled.taken) earlier.print = 0;
    return false;
  }
  if (!has_run_since_last_sample(context)) return false;
  Sample sample = sample_of(context);
  std::tie(sample.place, sample.computed) = std::tie(place, computed);
  const auto earlier = std::span(sampled.taken).first(std::min(sampled.count, sampled.taken.size()));
  const ptrdiff_t matches = std::count_if(earlier.begin(), earlier.end(),
                                          [&](const Sample& each) { return each.print == sample.print; });
  sampled.taken[sampled.count++ % sampled.taken.size()] = sample;
  return matches >= earlier_matches_needed;
}

// The spin that the last sample has shown began halfway between its first sample and the one before.
Duration computed_before_spin() {
  constexpr uint64_t spin_bytes = 32;
  const size_t oldest = sampled.count - std::min(sampled.count, sampled.taken.size());
  const auto at = [](size_t index) -> const Sample& { return sampled.taken[index % sampled.taken.size()]; };
  const Sample& last = at(sampled.count - 1);
  const auto is_near = [&](const Sample& sample) {
    return sample.memory_print == last.memory_print &&
           sample.place - last.place + spin_bytes <= 2 * spin_bytes;
  };
  const auto is_met_again = [&](size_t index) {
    for (size_t later = index + 1; later < sampled.count; ++later) {
      if (at(index).print != 0 && at(later).print == at(index).print) return true;
    }
    return false;
  };
  size_t first = oldest;
  while (!is_near(at(first)) && !is_met_again(first)) ++first;
  bool is_short_loop = true;
  for (size_t index = first; index < sampled.count; ++index) is_short_loop &= is_near(at(index));
  // A loop through other functions has places that no second sample has met.
  if (first < oldest + (is_short_loop ? 1 : 3)) return {};
  return std::max(Duration{}, (at(first - 1).computed + at(first).computed) / 2);
}

void wait_for_change(Port& port, uint64_t place) {
  // A wider loop may keep count in memory that we do not look at. Where the samples have fallen is the host's
  // doing, so it must have no part in how long the wait is.
  const bool is_tight = sampled.highest_place - sampled.lowest_place <= tight_loop_bytes;
  const bool has_handlers = awaits_signals();
  const int traits = Seat::spinning | (has_handlers && is_timer_set(ITIMER_REAL) ? Seat::awaits_alarm : 0) |
                     (has_handlers ? Seat::has_real_business : (is_tight ? Seat::endless : 0));
  begin_wait(port, {.what = "a change of the memory that it spins on", .spin = pointer_to(Address{place})},
             false);
  this_thread.empty_polls = 1;
  this_thread.turn.idle_since = sampled.spinning_since;
  this_thread.turn.clock_readings_time = {};
  // Each look takes several samples, so there are few of them.
  await_news({.traits = static_cast<uint8_t>(traits), .shortest = 5ms, .longest = has_handlers ? 20ms : 1s});
  sampled.lowest_place = unlimited;
  sampled.highest_place = 0;
  end_wait();
  this_thread.empty_polls = 0;
  sampled.resumed = moment();
  sampled.count = 0;
}

void take_sample(ucontext_t& context) {
  Stopwatch& stopwatch = this_thread.turn.stopwatch;
  const Duration begun = thread_cpu_time();
  if (takes_turns() && this_thread.turn.seat->entries_left > 0 && !this_thread.turn.seat->keeps_turn &&
      this_thread.hazard->regions == 0 && !simulated_time->lets_spins_run) {
    if (repeats(context, stopwatch.reading_at(begun)) && !has_cpu_timer()) {
      const Duration computed =
          counts_computation() ? scaled(computed_before_spin(), timed_costs->cpu_scale) : Duration{};
      // The news may come while the thread computes, so it looks again before it waits.
      computed != Duration{} ? spend(computed) : wait_for_change(*Port::if_open(), place_of(context));
      sampled.cpu_time = thread_cpu_time();
      this_thread.turn.seat->cpu_time_ns = sampled.cpu_time.count();
      // A reading of the CPU clock may cost the thread its core, so none comes after the stopwatch's own.
      skip_own_work();
      return stopwatch.leave_out(signal_time);
    }
    sampled.cpu_time = thread_cpu_time();
  }
  const Duration now = thread_cpu_time();
  this_thread.turn.seat->cpu_time_ns = now.count();
  stopwatch.leave_out(now - begun + signal_time);
}

void on_sample(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Seat* seat = this_thread.turn.seat;
  if (seat == nullptr) return;
  const int saved_errno = errno;
  take_sample(*static_cast<ucontext_t*>(context));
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
