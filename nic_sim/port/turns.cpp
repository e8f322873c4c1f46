#include "nic_sim/port/turns.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "nic_sim/host/simulation_hooks.h"
#include "nic_sim/port/lifeline.hpp"

namespace gnisim::port {
namespace {

using namespace std::chrono_literals;

constexpr Duration call_time = 100ns;
// The program's clocks cannot tell shorter waits from the host's own delays.
constexpr Duration noticeable_wait = 1ms;

int64_t stamp_of(Clock::time_point time) { return Duration(time.time_since_epoch()).count(); }

bool has_socket_of_its_own() {
  // Descriptors are handed out from the lowest, so a program's own are seldom far up.
  constexpr int descriptors_seen = 64;
  const int ours = Port::if_open()->socket();
  for (int fd = STDERR_FILENO + 1; fd < descriptors_seen; ++fd) {
    if (struct stat status{}; fd != ours && fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode)) return true;
  }
  return false;
}

bool has_real_business() {
  siginfo_t child{};
  itimerval alarm{};
  return syscall(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT, nullptr) == 0 ||
         (getitimer(ITIMER_REAL, &alarm) == 0 && timerisset(&alarm.it_value)) || has_socket_of_its_own();
}

void ask(Seat& seat, Seat::Request request, Clock::time_point until, uint8_t traits) {
  TurnState& turn = this_thread.turn;
  // The costly look is made for long waits only, and holds until the next.
  if (request != Seat::Request::pause && until - turn.idle_since >= noticeable_wait &&
      turn.business_seen_at != turn.idle_since) {
    turn.business_seen_at = turn.idle_since;
    turn.has_real_business = has_real_business();
  }
  // Without the preloaded library, the program's own clocks are the host's.
  if (turn.has_real_business || __libc_single_threaded == 0 || gnisim_simulation_join == nullptr)
    traits |= Seat::has_real_business;
  seat.request = request;
  seat.traits = traits;
  seat.until_ns = stamp_of(until);
  seat.idle_since_ns = stamp_of(turn.idle_since);
  seat.asks.fetch_add(1);
  Port::if_open()->ring_doorbell();
}

// False if a signal of the program's has come.
bool sleep_on_seat(const Seat& seat, uint32_t seen, bool is_cancellation_point) {
  const uint32_t samples = seat.samples;
  int previous = 0;
  // NOLINTNEXTLINE(concurrency-thread-canceltype-asynchronous): as libc's own waits
  if (is_cancellation_point) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &previous);
  const bool is_undisturbed = futex_wait(seat.grants, seen, lifeline_period);
  if (is_cancellation_point) pthread_setcanceltype(previous, nullptr);
  if (seat.grants == seen) check_lifeline();
  return is_undisturbed || seat.samples != samples;
}

// Gives the turn back, and returns with a new one. False if a signal has cut a wait short.
bool pass_turn(Seat::Request request, Clock::time_point until = {}, uint8_t traits = 0,
               bool is_cancellation_point = false) {
  TurnState& turn = this_thread.turn;
  Seat& seat = *turn.seat;
  const int saved_errno = errno;
  turn.is_switching = true;
  ask(seat, request, until, traits);
  bool is_undisturbed = true;
  for (uint32_t grants = seat.grants; grants != seat.asks; grants = seat.grants) {
    if (sleep_on_seat(seat, grants, is_cancellation_point) || !is_cancellation_point) continue;
    if (std::exchange(is_undisturbed, false)) ask(seat, Seat::Request::pause, {}, 0);
  }
  turn.calls_left = seat.calls;
  turn.is_switching = false;
  errno = saved_errno;
  return is_undisturbed;
}

void take_seat(Port& port) {
  TurnState& turn = this_thread.turn;
  if (this_thread.hazard == nullptr) without_cancel([&] { port.claim_hazard(); });
  if (this_thread.hazard == nullptr) return;
  turn.seat = &port.page().seats[static_cast<size_t>(this_thread.hazard - port.page().hazards.data())];
  turn.seat->takes_samples = samples_spins;
  // The thread has had a clock of its own so far, which must not go back.
  const int64_t own_time = gnisim_simulation_join != nullptr ? gnisim_simulation_own_time() : 0;
  turn.idle_since = Clock::time_point(Duration(simulated_time->origin_ns + own_time));
  pass_turn(Seat::Request::sleep, turn.idle_since);
}

// False for a thread that must do without turns for now.
bool hold_turn() {
  const TurnState& turn = this_thread.turn;
  if (turn.is_switching || turn.is_meeting) return false;
  if (turn.seat == nullptr) {
    take_seat(*Port::if_open());
  } else if (turn.seat->is_taken_away) {
    pass_turn(Seat::Request::pause);
  }
  return turn.seat != nullptr;
}

void move_clock(Duration span) { simulated_time->now_ns.fetch_add(span.count(), std::memory_order_relaxed); }

// Whatever counts as progress sets `empty_polls` to 0.
void count_idleness() {
  TurnState& turn = this_thread.turn;
  if (this_thread.empty_polls++ != 0) return;
  // A progress loop polls several things, so a few polls pass.
  constexpr uint32_t first_polls = 4;
  turn.idle_since = model_now();
  turn.polls_at_next_wait = first_polls;
  turn.clock_readings_time = {};
}

}  // namespace

constinit SimulatedTime* simulated_time = nullptr;
constinit bool samples_spins = false;

bool takes_turns() {
  const TurnState& turn = this_thread.turn;
  return turn.seat != nullptr && !turn.is_switching && !turn.is_meeting;
}

void count_call() {
  // Polls give the turn up by themselves, so the calls of an idle thread count for less.
  constexpr uint32_t idle_calls_for_one = 64;
  if (!hold_turn()) return;
  TurnState& turn = this_thread.turn;
  move_clock(call_time);
  // A transfer may ask the daemon for a mapping. Its write must come in the turn in which it has told of it.
  if (this_thread.hazard->regions.load(std::memory_order_relaxed) != 0) return;
  const bool counts = this_thread.empty_polls == 0 || ++turn.idle_calls % idle_calls_for_one == 0;
  if ((counts && --turn.calls_left == 0) || simulated_time->now_ns >= simulated_time->next_event_ns)
    pass_turn(Seat::Request::pause);
}

void note_news(uint32_t node_index) {
  if (node_index < pes_max)
    simulated_time->news_for_node[node_index].store(simulated_time->turn, std::memory_order_relaxed);
}

void note_news_for_all() { simulated_time->news_for_all = simulated_time->turn.load(); }

void count_empty_poll() {
  constexpr uint32_t polls_between_waits_max = 1024;
  if (!hold_turn()) return static_cast<void>(syscall(SYS_sched_yield));
  TurnState& turn = this_thread.turn;
  move_clock(call_time);
  count_idleness();
  const uint32_t polls = this_thread.empty_polls;
  if (static_cast<int32_t>(polls - turn.polls_at_next_wait) < 0) return;
  turn.polls_at_next_wait = polls + std::min(polls, polls_between_waits_max);
  await_news({.longest = noticeable_wait});
}

bool await_news(const Rest& rest) {
  if (!hold_turn()) return futex_wait(std::atomic<uint32_t>(), 0, rest.shortest);
  const TurnState& turn = this_thread.turn;
  count_idleness();
  const Clock::time_point now = model_now();
  // Nobody tells of what another thread of the process does.
  const Duration longest =
      __libc_single_threaded != 0 ? rest.longest : std::min<Duration>(rest.longest, 20ms);
  const Duration wait = std::clamp<Duration>(now - turn.idle_since, rest.shortest, longest);
  const uint8_t traits = rest.traits | (turn.clock_readings_time != Duration{} ? Seat::timed : 0);
  return pass_turn(Seat::Request::wait, std::min(rest.deadline, now + wait), traits,
                   rest.is_cancellation_point);
}

bool sleep_until(Clock::time_point time) {
  if (!hold_turn()) return true;
  this_thread.empty_polls = 0;
  this_thread.turn.idle_since = model_now();
  // The daemon cuts a sleep of years short.
  while (pass_turn(Seat::Request::sleep, time, Seat::timed, true)) {
    if (model_now() >= time) return true;
  }
  return false;
}

void count_clock_reading() {
  // A loop that waits for a time overshoots it by at most this part.
  constexpr int overshoot = 128;
  constexpr Duration shortest_wait = 5us;
  if (!hold_turn()) return;
  TurnState& turn = this_thread.turn;
  count_idleness();
  const Duration tick = std::clamp<Duration>(turn.clock_readings_time / overshoot, call_time, 10ms);
  turn.clock_readings_time += tick;
  if (tick < shortest_wait) return move_clock(tick);
  pass_turn(Seat::Request::wait, model_now() + tick, Seat::timed);
}

void begin_meeting() {
  if (!hold_turn()) return;
  this_thread.turn.is_meeting = true;
  ask(*this_thread.turn.seat, Seat::Request::meet, {}, 0);
}

void end_meeting() {
  if (std::exchange(this_thread.turn.is_meeting, false)) pass_turn(Seat::Request::met);
}

void leave_seat() {
  if (this_thread.turn.seat == nullptr) return;
  // The next thread to have this seat must find the request answered.
  pass_turn(Seat::Request::leave);
  this_thread.turn = {};
}

}  // namespace gnisim::port
