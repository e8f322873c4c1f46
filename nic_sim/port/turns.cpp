#include "nic_sim/port/turns.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "nic_sim/host/simulation_hooks.h"
#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/lifeline.hpp"
#include "nic_sim/port/loop_proof.hpp"
#include "nic_sim/port/repeats.hpp"
#include "nic_sim/port/seat.hpp"

namespace gnisim::port {
namespace {

using namespace std::chrono_literals;

constexpr Duration call_time = 100ns;
// Under --timing only a loop pays for its calls, polls and readings of a clock, or it could go on for ever at
// one instant.
constexpr Duration timed_call_time = 5ns;
constexpr Duration timed_look_time = 25ns;
constexpr uint32_t free_calls_max = 256;
constexpr uint32_t polls_between_waits_max = 1024;
// A progress loop polls several things, also after it has found what it waits for.
constexpr uint32_t first_polls = 16;

// Ordinals of the threads that the program starts in its turns.
uint32_t last_expected_thread = 0;
uint32_t last_library_thread = 0;
std::atomic<uint32_t> last_started_thread{0};

// With 0, the thread has not been started in a turn.
void take_seat(Port& port, uint32_t ordinal) {
  constexpr uint32_t first_unforeseen = 1U << 31;
  TurnState& turn = this_thread.turn;
  if (this_thread.hazard == nullptr) without_cancel([&] { port.claim_hazard(); });
  if (this_thread.hazard != nullptr) {
    const auto index = static_cast<uint32_t>(this_thread.hazard - port.page().hazards.data());
    turn.is_switching = true;
    turn.seat = &port.page().seats[index];
    turn.seat->takes_samples = samples_spins;
    turn.seat->ordinal = ordinal != 0 || gettid() == getpid() ? ordinal : first_unforeseen + index;
    turn.seat->is_library_thread = ordinal != 0 && ordinal == last_library_thread;
    turn.seat->print = 0;
    // The thread has had a clock of its own so far, which must not go back.
    const int64_t own_time = gnisim_simulation_join != nullptr ? gnisim_simulation_enter() : 0;
    turn.idle_since = Clock::time_point(Duration(simulated_time->origin_ns + own_time));
    ask_for_turn(*turn.seat, Seat::Request::yield, turn.idle_since, 0);
  }
  if (ordinal != 0) {
    last_started_thread = ordinal;
    futex_wake_all(last_started_thread);
  }
  if (turn.seat != nullptr) await_grant(false);
  if (counts_computation()) turn.stopwatch.restart();
}

void move_clock(Duration span) { simulated_time->now_ns.fetch_add(span.count(), std::memory_order_relaxed); }

void mark_turn(std::atomic<uint32_t>& mark) {
  mark.store(simulated_time->turn.load(std::memory_order_relaxed), std::memory_order_relaxed);
}

void mark_progress() {
  TurnState& turn = this_thread.turn;
  mark_turn(simulated_time->progress);
  mark_turn(simulated_time->change);
  turn.repeats = turn.repeats_at_next_wait = turn.repeated_transfers = 0;
}

uint8_t timed_if_clock_was_read() {
  return this_thread.turn.clock_readings_time != Duration{} ? Seat::timed : 0;
}

// Whatever ends a stretch of looking in vain sets `empty_polls` to 0.
void count_idleness() {
  TurnState& turn = this_thread.turn;
  if (this_thread.empty_polls++ != 0) return;

  turn.idle_since = model_now();
  turn.polls_at_next_wait = first_polls;
  turn.polls_at_last_wait = 0;
  turn.clock_readings_time = {};
}

// A thread that polls by transfers gets no news of what it polls, so it only lets some time pass.
void back_off_from_repeating() {
  constexpr Duration shortest = 20us;
  TurnState& turn = this_thread.turn;
  if (turn.repeats_at_next_wait == 0) turn.repeating_since = model_now();
  // The rests get rarer, since the loop may be a benchmark that does not poll at all.
  turn.repeats_at_next_wait =
      turn.repeats + std::min(turn.repeats, polls_between_waits_max + turn.repeats / polls_between_waits_max);
  const Duration rest = std::clamp<Duration>(model_now() - turn.repeating_since, shortest, noticeable_wait);
  pass_turn(Seat::Request::yield, model_now() + rest, timed_if_clock_was_read());
}

// A loop of the program may be counting its tries, so under --timing it rests for as long as they would take.
// Only a long one goes faster.
Rest rest_for_timed_polls(uint32_t polls) {
  TurnState& turn = this_thread.turn;
  const Duration idle = model_now() - turn.idle_since;
  Duration time = timed_look_time * (polls - std::exchange(turn.polls_at_last_wait, polls));
  if (idle > noticeable_wait) time = std::clamp(idle / 8, time, std::max(time, noticeable_wait));
  return {.shortest = time, .longest = time};
}

}  // namespace

constinit const protocol::Costs* timed_costs = nullptr;
constinit SimulatedTime* simulated_time = nullptr;
constinit bool samples_spins = false;

bool takes_turns() {
  const TurnState& turn = this_thread.turn;
  return turn.seat != nullptr && !turn.is_switching && !turn.is_meeting;
}

uint32_t own_turn() {
  const bool is_holder = is_simulated() && takes_turns() && this_thread.turn.seat->entries_left > 0;
  return is_holder ? simulated_time->turn + 1 : 0;
}

bool hold_turn() {
  const TurnState& turn = this_thread.turn;
  if (turn.is_switching || turn.is_meeting) return false;
  if (turn.seat == nullptr) {
    take_seat(*Port::if_open(), 0);
  } else if (turn.seat->entries_left.fetch_sub(1) <= 0) {
    pass_turn(Seat::Request::rejoin);
  }
  return turn.seat != nullptr;
}

void count_call() {
  // Polls give the turn up by themselves, so the calls of an idle thread count for less.
  constexpr uint32_t idle_calls_for_one = 64;
  if (!hold_turn()) return;
  TurnState& turn = this_thread.turn;
  turn.has_acted = true;
  turn.sibling_calls = 0;
  if (!is_timed()) move_clock(call_time);
  // A transfer may ask the daemon for a mapping. Its write must come in the turn in which it has told of it.
  if (this_thread.hazard->regions.load(std::memory_order_relaxed) != 0) return;
  if (is_timed()) {
    if (this_thread.empty_polls != 0 && ++turn.idle_calls % idle_calls_for_one != 0) return;
    if (++turn.free_calls >= free_calls_max) spend(timed_call_time * turn.free_calls);
    return;
  }
  if (turn.repeats > turn.repeats_at_next_wait && this_thread.wait_depth == 0)
    return back_off_from_repeating();
  // A few looks, as at a clock, must not keep the turn from ending at the call that follows them.
  const bool counts = this_thread.empty_polls < first_polls || ++turn.idle_calls % idle_calls_for_one == 0;
  if ((counts && --turn.calls_left == 0) || simulated_time->now_ns >= simulated_time->next_event_ns)
    pass_turn(Seat::Request::yield);
}

bool count_call_among_siblings() {
  constexpr uint32_t free_sibling_calls = 1024;
  if (!hold_turn()) return false;
  if (++this_thread.turn.sibling_calls > free_sibling_calls) count_empty_poll();
  return true;
}

void count_loop_step(const void* caller) {
  if (!takes_turns() || this_thread.wait_depth != 0) return;
  const uint32_t suspicion = simulated_time->suspicion.load(std::memory_order_relaxed);
  if (suspicion == 0 || !is_alone_in_simulated_time()) return drop_loop_proof();
  look_at_loop(*this_thread.turn.seat, suspicion, caller);
}

void note_progress() {
  if (!takes_turns()) return;
  forget_repeats();
  mark_progress();
}

void note_transfer(const Transaction& transaction, uint32_t node_index, bool is_through_daemon) {
  // A trip to the daemon takes about as long as this many polls.
  constexpr uint32_t trip = 256;
  const bool has_turn = hold_turn();
  this_thread.empty_polls = 0;
  // Under --timing it lands later, and the daemon tells of that.
  if (transaction.action != Action::get && !is_timed()) note_news(node_index);
  if (!has_turn) return;
  TurnState& turn = this_thread.turn;
  // Addresses, a NIC's too, and data may differ from run to run, and do no harm.
  const uint64_t shape = transaction.length << 32 ^ uint64_t { node_index } << 8 ^ raw(transaction.action);
  turn.seat->print.store(Dice(turn.seat->print.load(std::memory_order_relaxed) ^ shape).bits(),
                         std::memory_order_relaxed);
  turn.has_posted |= is_through_daemon;
  const Novelty novelty = novelty_of(transaction, node_index);
  if (novelty == Novelty::fresh) return mark_progress();
  if (novelty == Novelty::toggle) mark_turn(simulated_time->change);
  turn.repeats += is_through_daemon ? trip : 1;
  ++turn.repeated_transfers;
}

void note_news(uint32_t node_index) {
  this_thread.turn.has_acted = true;
  if (node_index < pes_max) simulated_time->news_for_node.add(node_index);
}

void note_news_for_all() {
  this_thread.turn.has_acted = true;
  mark_turn(simulated_time->news_for_all);
}

void note_wake() {
  if (hold_turn() && Port::if_open()->page().wants(ProcessPage::wakes)) pass_turn(Seat::Request::wake);
}

void count_empty_poll(uint8_t traits) {
  if (!hold_turn()) return static_cast<void>(syscall(SYS_sched_yield));
  TurnState& turn = this_thread.turn;
  if (!is_timed()) move_clock(call_time);
  count_idleness();
  const uint32_t polls = this_thread.empty_polls;
  if (static_cast<int32_t>(polls - turn.polls_at_next_wait) < 0) return;
  // One of our own waits has nothing else to do, while a program's loop may be counting its tries.
  const bool is_own_wait = (traits & Seat::endless) != 0;
  turn.polls_at_next_wait = polls + (is_own_wait ? first_polls : std::min(polls, polls_between_waits_max));
  await_news(is_timed() && !is_own_wait
                 ? rest_for_timed_polls(polls)
                 : Rest{.traits = traits, .longest = is_own_wait ? 16 * noticeable_wait : noticeable_wait});
}

bool await_news(const Rest& rest) {
  if (!hold_turn()) return futex_wait(std::atomic<uint32_t>(), 0, rest.shortest);
  const TurnState& turn = this_thread.turn;
  count_idleness();
  const Clock::time_point now = model_now();
  // Nobody tells of what a thread does that takes no turns.
  const Duration longest =
      __libc_single_threaded != 0 ? rest.longest : std::min<Duration>(rest.longest, 20ms);
  const Duration wait = std::min(std::max<Duration>(now - turn.idle_since, rest.shortest), longest);
  return pass_turn(Seat::Request::wait, std::min(rest.deadline, now + wait),
                   rest.traits | timed_if_clock_was_read(), rest.is_cancellation_point);
}

bool sleep_until(Clock::time_point time) {
  // A word that the thread has polled must not count as read after the sleep.
  flush_accesses();
  if (!hold_turn()) return true;
  this_thread.empty_polls = 0;
  this_thread.turn.idle_since = model_now();
  // The daemon cuts a sleep of years short.
  while (pass_turn(Seat::Request::sleep, time, Seat::timed, true)) {
    if (model_now() >= time) return true;
  }
  return false;
}

void yield_for(Duration span) {
  if (hold_turn()) pass_turn(Seat::Request::yield, model_now() + span);
}

void yield_to_siblings() {
  note_news(Port::if_open()->node_index());
  yield_for(is_timed() ? timed_look_time : 10us);
}

void spend(Duration span) {
  if (span <= Duration{}) return;
  TurnState& turn = this_thread.turn;
  const Clock::time_point end = model_now() + span;
  if (turn.has_acted || stamp_of(end) >= simulated_time->next_event_ns)
    return static_cast<void>(pass_turn(Seat::Request::yield, end));
  move_clock(span);
  turn.computes_since = end;
  turn.free_calls = 0;
}

void count_clock_reading() {
  // A loop that waits for a time overshoots it by at most this part.
  constexpr int overshoot = 128;
  constexpr Duration shortest_wait = 5us;
  if (!hold_turn()) return;
  drop_loop_proof();
  TurnState& turn = this_thread.turn;
  // Under --timing a reading is free, unless it would be the same as the last.
  if (is_timed() && std::exchange(turn.last_clock_reading, model_now()) != model_now()) return;
  count_idleness();
  const Duration tick = std::clamp<Duration>(turn.clock_readings_time / overshoot,
                                             is_timed() ? timed_look_time : call_time, 10ms);
  turn.clock_readings_time += tick;
  if (tick < shortest_wait) {
    is_timed() ? spend(tick) : move_clock(tick);
  } else {
    turn.is_reading_clock = true;
    pass_turn(Seat::Request::wait, model_now() + tick, Seat::timed);
    turn.is_reading_clock = false;
  }
  turn.last_clock_reading = model_now();
}

void begin_meeting() {
  if (!hold_turn()) return;
  note_progress();
  this_thread.turn.is_meeting = true;
  ask_for_turn(*this_thread.turn.seat, Seat::Request::meet, {}, 0);
}

void end_meeting() {
  if (std::exchange(this_thread.turn.is_meeting, false)) pass_turn(Seat::Request::met);
}

void keep_turn(bool keeps) {
  if (Seat* seat = this_thread.turn.seat) seat->keeps_turn = keeps;
}

uint32_t expect_thread() {
  count_call();
  note_progress();
  ++last_expected_thread;
  if (this_thread.operation.library != 0) last_library_thread = last_expected_thread;
  return last_expected_thread;
}

void start_thread(uint32_t ordinal) { take_seat(*Port::if_open(), ordinal); }

void await_thread(uint32_t ordinal) {
  for (uint32_t seen = 0; (seen = last_started_thread) < ordinal;)
    futex_wait(last_started_thread, seen, lifeline_period());
}

void note_exit(bool is_clean) {
  // The child of a vfork has this thread's memory.
  if (!takes_turns() || this_thread.wait->thread != gettid() || !hold_turn()) return;
  this_thread.turn.is_exiting = true;
  this_thread.turn.seat->is_exiting = is_clean;
}

void leave_seat() {
  if (this_thread.turn.seat == nullptr) return;
  hold_turn();
  note_progress();
  if (gnisim_simulation_join != nullptr) gnisim_simulation_leave();
  // The next thread to have this seat must find the request answered.
  pass_turn(Seat::Request::leave);
  this_thread.turn = {};
}

}  // namespace gnisim::port
