#include "nic_sim/port/simulated_process.hpp"

#include <sys/stat.h>

#include <chrono>
#include <cstdio>

#include "nic_sim/host/simulation_hooks.h"
#include "nic_sim/port/ancestors.hpp"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/program_state.hpp"
#include "nic_sim/port/spin_sampler.hpp"
#include "nic_sim/port/turns.hpp"
#include "nic_sim/port/wait_log.hpp"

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

void poll_in_vain() {
  log_poll_begin();
  count_empty_poll();
  log_poll_end();
}

// Under --timing MPI takes no time, so each of its calls has all ranks look at once.
void note_mpi_progress() {
  this_thread.empty_polls = 0;
  log_end_of_polls();
  count_call();
  note_progress();
  if (is_timed()) note_news_for_all();
}

void await_mpi() {
  if (!is_timed()) return static_cast<void>(await_news({.longest = 1ms}));
  // A collective needs several rounds of looks, and nothing tells of those.
  const uint32_t news = simulated_time->news_for_all;
  const Duration idle = this_thread.empty_polls != 0 ? model_now() - this_thread.turn.idle_since : Duration{};
  const Duration rest = std::clamp<Duration>(idle / 4, 10ns, 1ms);
  await_news({.shortest = rest, .longest = rest});
  if (simulated_time->news_for_all != news) this_thread.empty_polls = 0;
}

constexpr gnisim_turns turns = {
    .takes_turns = takes_turns,
    .count_call_among_siblings =
        [] {
          count_computation();
          return count_call_among_siblings();
        },
    .keep_turn = keep_turn,
    .now = []() -> int64_t { return is_simulated() ? Duration(model_now() - origin()).count() : 0; },
    .count_clock_reading =
        [] {
          count_computation();
          count_clock_reading();
        },
    .sleep_until =
        [](int64_t time) {
          count_loop_step(nullptr);
          if (this_thread.wait_depth == 0) log_wait_begin(WaitKind::sleep);
          const bool is_undisturbed = sleep_until(origin() + Duration(time));
          if (this_thread.wait_depth == 0) log_wait_end();
          skip_own_work();
          return is_undisturbed;
        },
    .count_empty_poll =
        [] {
          count_computation();
          count_loop_step(nullptr);
          poll_in_vain();
        },
    .count_computation = [] { count_computation(); },
    .start_mpi =
        [] {
          count_computation();
          log_arrival(simulated_time->at_mpi);
          if (is_timed() && hold_turn()) note_news_for_all();
        },
    .enter_mpi =
        [] {
          count_computation();
          note_mpi_progress();
          log_arrival(simulated_time->at_mpi);
          log_wait_begin(WaitKind::call);
        },
    .leave_mpi =
        [](bool is_wait) {
          if (is_timed()) note_news_for_all();
          if (is_wait) note_wake();
          log_wait_end(&simulated_time->at_mpi);
          skip_own_work();
        },
    .await_mpi = await_mpi,
    .note_mpi_test =
        [](bool is_empty) {
          is_empty ? poll_in_vain() : note_mpi_progress();
          skip_own_work();
        },
    .pes = [] { return static_cast<int>(Port::if_open()->job().node_of_pe.size()); },
    .begin_meeting =
        [] {
          count_computation();
          begin_meeting();
        },
    .end_meeting = end_meeting,
    .expect_thread =
        [] {
          count_computation();
          return expect_thread();
        },
    .start_thread = start_thread,
    .await_thread = await_thread,
    .await_sibling = await_sibling,
    .wake_siblings = wake_siblings,
    .yield_to_siblings = yield_to_siblings,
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
  if (port.job().costs) timed_costs = &*port.job().costs;
  if (counts_computation()) find_own_modules();
  samples_spins = start_sampling_spins();
  if (gnisim_simulation_join != nullptr) {
    gnisim_simulation_join(&turns);
  } else if (port.pe() == Pe{0} && (port.job().promises_exactness || is_timed())) {
    say("warning: the program's own clocks and sleeps are the host's; start it with gnisim run, or with "
        "libgnisim_simulation.so in LD_PRELOAD, and link a static one with gnisim cc");
  }
}

}  // namespace gnisim::port
