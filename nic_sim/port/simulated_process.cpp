#include "nic_sim/port/simulated_process.hpp"

#include <sys/stat.h>

#include <chrono>
#include <cstdio>

#include "nic_sim/host/simulation_hooks.h"
#include "nic_sim/port/ancestors.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/spin_sampler.hpp"
#include "nic_sim/port/turns.hpp"

namespace gnisim::port {
namespace {

using namespace std::chrono_literals;

Clock::time_point origin() { return Clock::time_point(Duration(simulated_time->origin_ns)); }

void wake_siblings() { note_news(Port::if_open()->node_index()); }

bool await_sibling(int64_t deadline, bool is_cancellation_point) {
  const bool is_timed = deadline != GNISIM_NEVER;
  return await_news({.deadline = is_timed ? origin() + Duration(deadline) : never,
                     .traits = static_cast<uint8_t>(Seat::for_sibling | (is_timed ? Seat::timed : 0)),
                     .shortest = 1ms,
                     .is_cancellation_point = is_cancellation_point});
}

constexpr gnisim_turns turns = {
    .takes_turns = takes_turns,
    .hold_turn = hold_turn,
    .keep_turn = keep_turn,
    .now = []() -> int64_t { return is_simulated() ? Duration(model_now() - origin()).count() : 0; },
    .count_clock_reading = count_clock_reading,
    .sleep_until =
        [](int64_t time) {
          count_loop_step(nullptr);
          return sleep_until(origin() + Duration(time));
        },
    .count_empty_poll =
        [] {
          count_loop_step(nullptr);
          count_empty_poll();
        },
    .await_news = [] { await_news({.longest = 1ms}); },
    .note_progress =
        [] {
          this_thread.empty_polls = 0;
          count_call();
          note_progress();
        },
    .note_wake = note_wake,
    .pes = [] { return static_cast<int>(Port::if_open()->job().node_of_pe.size()); },
    .begin_meeting = begin_meeting,
    .end_meeting = end_meeting,
    .expect_thread = expect_thread,
    .start_thread = start_thread,
    .await_thread = await_thread,
    .await_sibling = await_sibling,
    .wake_siblings = wake_siblings,
    .yield_to_siblings =
        [] {
          wake_siblings();
          yield_for(10us);
        },
    .samples = [] { return this_thread.turn.seat != nullptr ? this_thread.turn.seat->samples.load() : 0; },
};

}  // namespace

void write_past_launcher(const UniqueFd& output, const UniqueFd& errors) {
  // A script in between may have sent the streams elsewhere, and the program itself may have opened a file.
  if (!is_child_of_other_launcher()) return;
  const auto replace = [](int stream, const UniqueFd& by) {
    struct stat status {};
    if (isatty(stream) != 0 || (fstat(stream, &status) == 0 && S_ISFIFO(status.st_mode)))
      dup2(by.get(), stream);
  };
  // Open MPI gives each rank a terminal, so its lines are not lost in a crash.
  if (isatty(STDOUT_FILENO) != 0) setlinebuf(stdout);
  replace(STDOUT_FILENO, output);
  replace(STDERR_FILENO, errors);
}

void join_time_of(Port& port) {
  if (!port.job().is_simulated) {
    if (gnisim_simulation_join != nullptr) gnisim_simulation_join(nullptr);
    return;
  }
  simulated_time = &port.board().time;
  samples_spins = start_sampling_spins();
  if (gnisim_simulation_join != nullptr) {
    gnisim_simulation_join(&turns);
  } else if (port.pe() == Pe{0} && port.job().promises_exactness) {
    say("warning: the program's own clocks and sleeps are the host's, because libgnisim_simulation.so is not "
        "preloaded; link the program dynamically, and start it with gnisim run");
  }
}

}  // namespace gnisim::port
