// A thread's side of a simulated run: it counts its calls, moves the clock on, and gives the turn back.
//
// Turns only order what the threads do. The libraries are as safe without them as in real time, so a thread
// that has lost the turn, or has no seat, runs on until its next call. The rule of wait.hpp about destructors
// holds here too.
#pragma once

#include <chrono>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {

// Null unless this process has joined a simulated job.
extern constinit SimulatedTime* simulated_time;
// Null unless that is under --timing.
extern constinit const protocol::Costs* timed_costs;
// Whether the daemon may send the sampling signal.
extern constinit bool samples_spins;

inline bool is_simulated() { return simulated_time != nullptr; }
inline bool is_timed() { return timed_costs != nullptr; }
inline bool counts_computation() { return is_timed() && timed_costs->cpu_scale != 0; }

// The clock of the job's model: the simulation's, or else the host's.
inline Clock::time_point model_now() {
  return is_simulated() ? Clock::time_point(Duration(simulated_time->now_ns.load(std::memory_order_relaxed)))
                        : Clock::now();
}

// A number for the turn that this thread holds, or 0. No other PE runs for as long as it stays the same.
uint32_t own_turn();

// All that follows is for a simulated job.

// True for a thread that has made a call and takes part in the turns at this moment.
bool takes_turns();
// Returns once the thread holds the turn. False for a thread that must do without turns for now.
bool hold_turn();
// The same, but the call takes time, and may be the last of the turn.
void count_call();
// As hold_turn, for the use of a lock or the like that threads share. A long run of these counts as polling,
// since a loop that looks at a variable under a lock would else keep the turn for ever.
bool count_call_among_siblings();
// The program has called, slept or yielded, perhaps in an endless loop. `caller` is as for look_at_loop.
void count_loop_step(const void* caller);
// The thread has done more than poll. A job without that may be hung.
void note_progress();
void note_transfer(const Transaction& transaction, uint32_t node_index, bool is_through_daemon);
// The thread has written to the node with that index, or has done what all waiting threads should look at.
void note_news(uint32_t node_index);
void note_news_for_all();
// The thread comes to the end of a call in which it could have waited, so a pause may hold it here.
void note_wake();

// Call after a poll that found nothing. The longer that has gone on, the more polls pass between two waits.
void count_empty_poll(uint8_t traits = 0);

struct Rest {
  Clock::time_point deadline = never;
  // A set of Seat::Trait.
  uint8_t traits = 0;
  // The thread looks again when it has waited as long as it has been idle, within these bounds.
  Duration shortest = std::chrono::microseconds(20);
  Duration longest = std::chrono::seconds(1);
  bool is_cancellation_point = false;
};
// Gives the turn up until there may be news. False if a signal ended the wait.
bool await_news(const Rest& rest);
// A cancellation point. False if a signal ended the sleep.
bool sleep_until(Clock::time_point time);
void yield_for(Duration span);
void yield_to_siblings();
// Under --timing: the holder is busy for that long, and the others go on meanwhile.
void spend(Duration span);
// Moves the clock on for a reading of it. A thread that does nothing else makes it go ever faster.
void count_clock_reading();

// These enclose a call that all PEs make, and in which they wait for each other in a way that we cannot see.
void begin_meeting();
void end_meeting();
// The daemon leaves the turn to a thread that says that it is blocked only for a moment.
void keep_turn(bool keeps);
// The holder gets an ordinal for a thread that it starts, and awaits it until it has asked for a turn.
uint32_t expect_thread();
void start_thread(uint32_t ordinal);
void await_thread(uint32_t ordinal);
// The process ends within a turn, so that the others see that at the same step in each run.
void note_exit(bool is_clean);
// For a thread that ends.
void leave_seat();

}  // namespace gnisim::port
