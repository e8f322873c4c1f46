#include "nic_sim/port/seat.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <utility>

#include "nic_sim/host/simulation_hooks.h"
#include "nic_sim/port/lifeline.hpp"
#include "nic_sim/port/outside_watch.hpp"
#include "nic_sim/port/turns.hpp"

namespace gnisim::port {
namespace {

bool has_socket_of_its_own() {
  // Descriptors are handed out from the lowest, so a program's own are seldom far up.
  std::array<pollfd, 64> descriptors{};
  int next = STDERR_FILENO;
  for (pollfd& descriptor : descriptors) descriptor.fd = ++next;
  const timespec no_wait{};
  // Not poll(), which is a cancellation point.
  syscall(SYS_ppoll, descriptors.data(), descriptors.size(), &no_wait, nullptr, 0);
  return std::any_of(descriptors.begin(), descriptors.end(), [](const pollfd& descriptor) {
    struct stat status {};
    return (descriptor.revents & POLLNVAL) == 0 && descriptor.fd != Port::if_open()->socket() &&
           fstat(descriptor.fd, &status) == 0 && S_ISSOCK(status.st_mode);
  });
}

bool has_real_business() {
  siginfo_t child{};
  return syscall(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT, nullptr) == 0 ||
         is_timer_set(ITIMER_REAL) || has_socket_of_its_own();
}

// False if a signal of the program's has come.
bool sleep_on_seat(Seat& seat, uint32_t seen, bool is_cancellation_point) {
  const uint32_t samples = seat.samples;
  seat.is_asleep = true;
  const bool is_undisturbed = is_cancellation_point
                                  ? cancellable_futex_wait(seat.grants, seen, lifeline_period())
                                  : futex_wait(seat.grants, seen, lifeline_period());
  seat.is_asleep = false;
  if (seat.grants == seen) check_lifeline();
  return is_undisturbed || seat.samples != samples;
}

// After a post the turn often comes straight back, and sleeping for it takes many times as long as the
// daemon's answer.
void spin_for_grant(const Seat& seat, uint32_t last_turn) {
  constexpr uint32_t spins_max = 1000;
  SpinHabit& habit = this_thread.turn.spin_habit;
  if (!habit.is_worth_trying()) return;
  for (uint32_t spins = 0; spins < spins_max; ++spins) {
    if (seat.grants == seat.asks || simulated_time->turn != last_turn) return habit.note_success();
    cpu_relax();
  }
  habit.note_failure();
}

// Under --timing the turn goes round the PEs at each blocking transfer. Among a few, passing the core on
// takes half as long as to sleep and be woken.
void yield_for_grant(const Seat& seat, uint32_t last_turn) {
  constexpr size_t few_pes = 8;
  constexpr uint32_t yields_max = 32;
  constexpr uint32_t spins_max = 300;
  // Another program has had the core.
  constexpr Duration longest = std::chrono::microseconds(500);
  SpinHabit& habit = this_thread.turn.spin_habit;
  if (Port::if_open()->job().node_of_pe.size() > few_pes || !habit.is_worth_trying()) return;
  simulated_time->ended_turn = last_turn;
  const Clock::time_point end = Clock::now() + longest;
  for (uint32_t yields = 0; yields < yields_max && seat.grants != seat.asks; ++yields) {
    syscall(SYS_sched_yield);
    // The change of process and the daemon's work go on side by side.
    for (uint32_t spins = 0; spins < spins_max && simulated_time->turn == simulated_time->ended_turn; ++spins)
      cpu_relax();
    if (Clock::now() > end) return habit.note_failure();
  }
  seat.grants == seat.asks ? habit.note_success() : habit.note_failure();
}

}  // namespace

// Without the preloaded library, the program's own clocks are the host's.
bool is_alone_in_simulated_time() { return __libc_single_threaded != 0 && gnisim_simulation_join != nullptr; }

void ask_for_turn(Seat& seat, Seat::Request request, Clock::time_point until, uint8_t traits) {
  TurnState& turn = this_thread.turn;
  // The costly look is made for long waits only, and holds until the next.
  const Clock::time_point noticed = (traits & Seat::timed) != 0 ? until : model_now();
  if (is_alone_in_simulated_time() && request != Seat::Request::yield &&
      noticed - turn.idle_since >= noticeable_wait && turn.business_seen_at != turn.idle_since) {
    turn.business_seen_at = turn.idle_since;
    turn.has_real_business = has_real_business();
  }
  if (turn.has_real_business || !is_alone_in_simulated_time()) traits |= Seat::has_real_business;
  constexpr auto relaxed = std::memory_order_relaxed;
  seat.request.store(request, relaxed);
  seat.traits.store(traits, relaxed);
  seat.until_ns.store(stamp_of(until), relaxed);
  seat.idle_since_ns.store(stamp_of(turn.idle_since), relaxed);
  seat.site.store(turn.site, relaxed);
  seat.asks.fetch_add(1);
  Port::if_open()->ring_doorbell();
}

bool await_grant(bool is_cancellation_point) {
  TurnState& turn = this_thread.turn;
  Seat& seat = *turn.seat;
  bool is_undisturbed = true;
  for (uint32_t grants = seat.grants; grants != seat.asks; grants = seat.grants) {
    if (sleep_on_seat(seat, grants, is_cancellation_point) || !is_cancellation_point) continue;
    if (std::exchange(is_undisturbed, false)) ask_for_turn(seat, Seat::Request::rejoin, {}, 0);
  }
  turn.calls_left = seat.calls;
  turn.is_switching = turn.has_acted = false;
  if (std::exchange(turn.computes_since, model_now()) != model_now()) turn.free_calls = 0;
  return is_undisturbed;
}

bool pass_turn(Seat::Request request, Clock::time_point until, uint8_t traits, bool is_cancellation_point) {
  using enum Seat::Request;
  const int saved_errno = errno;
  pause_outside_watch();
  this_thread.turn.is_switching = true;
  // Finding a site may allocate, which must not happen in a signal handler or under a lock of the allocator.
  // A leak check at the exit yields under those, and allocators read clocks under them.
  Port& port = *Port::if_open();
  if ((request == wait || request == sleep || request == wake) && port.page().wants(ProcessPage::wakes) &&
      (traits & (Seat::spinning | Seat::for_sibling)) == 0 && !this_thread.turn.is_exiting &&
      !this_thread.turn.is_reading_clock)
    without_cancel([&] { port.current_site(); });
  const uint32_t last_turn = simulated_time->turn;
  ask_for_turn(*this_thread.turn.seat, request, until, traits);
  if (request == wake || std::exchange(this_thread.turn.has_posted, false)) {
    // The watch would take a reading of the clock for the program's.
    is_timed() && !is_outside_watched() ? yield_for_grant(*this_thread.turn.seat, last_turn)
                                        : spin_for_grant(*this_thread.turn.seat, last_turn);
  }
  const bool is_undisturbed = await_grant(is_cancellation_point);
  resume_outside_watch();
  if (counts_computation()) this_thread.turn.stopwatch.restart();
  errno = saved_errno;
  return is_undisturbed;
}

}  // namespace gnisim::port
