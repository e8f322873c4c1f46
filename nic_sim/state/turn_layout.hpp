// What the threads of a simulated job and its daemon share, to pass the turn. All zero is a valid state.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>

#include "nic_sim/model/types.hpp"
#include "nic_sim/state/marks.hpp"

namespace gnisim {

// One thread's place in the simulation. The thread holds the turn while `grants` equals `asks`, unless it
// has been taken away.
struct alignas(64) Seat {
  enum class Request : uint8_t {
    yield,   // It can go on at `until_ns`, and mostly that is at once.
    wait,    // Until `until_ns`, or until there may be news for its node.
    sleep,   // Until `until_ns`.
    wake,    // It could have waited here, but need not. Pauses take that for the end of a wait.
    rejoin,  // It has found that its turn was taken away.
    meet,    // It enters a call of MPI that all PEs make, and runs on without the turn.
    met,     // That call has returned.
    leave,
  };
  enum Trait : uint8_t {
    timed = 1 << 0,    // The program will notice how long the wait has been.
    endless = 1 << 1,  // Only another PE can end the wait.
    // The process has threads, children, sockets or timers, which keep real time.
    has_real_business = 1 << 2,
    spinning = 1 << 3,      // On plain memory.
    in_barrier = 1 << 4,    // No landing can end the wait.
    for_sibling = 1 << 5,   // It waits for another thread of its process, and is not paused afterwards.
    awaits_alarm = 1 << 6,  // It spins, and the alarm's handler may end that at any moment.
    on_bell = 1 << 7,       // Whatever can end the wait rings its process's bell.
  };

  // The thread only. Release: whoever sees a new count sees all that the thread writes below.
  std::atomic<uint32_t> asks;
  std::atomic<Request> request;
  std::atomic<uint8_t> traits;
  std::atomic<int64_t> until_ns;
  // When the thread last did something other than look in vain.
  std::atomic<int64_t> idle_since_ns;
  // Of its last call, if the daemon wants sites.
  std::atomic<SiteId> site;
  // It names the thread within its process, alike in each run.
  std::atomic<uint32_t> ordinal;
  // One of our libraries has started it. It waits only in ways that we know, so the seed decides its turns.
  std::atomic<bool> is_library_thread;
  // A hash of the transfers that it has made.
  std::atomic<uint64_t> print;
  // A hash of the loop that the thread has proved endless, and the suspicion that it has done so under.
  std::atomic<uint64_t> loop;
  std::atomic<uint32_t> loop_suspicion;
  // It is blocked for a moment on our account, as for a reply of the daemon.
  std::atomic<bool> keeps_turn;
  // It must be woken for its grant.
  std::atomic<bool> is_asleep;
  // Its process has begun to exit with status 0.
  std::atomic<bool> is_exiting;
  // False if the program has its own use for the sampling signal.
  std::atomic<bool> takes_samples;
  // How many of those it has handled, and its CPU time at the last.
  std::atomic<uint32_t> samples;
  std::atomic<int64_t> cpu_time_ns;

  // Daemon only. The ask that has been answered. The thread sleeps on this word.
  std::atomic<uint32_t> grants;
  // Daemon only. What the thread has last done without the turn was no computation.
  std::atomic<bool> has_spun;
  // Daemon only. How many calls the thread may make in this turn.
  std::atomic<uint32_t> calls;
  // The thread counts this down whenever it enters our code, and has lost the turn if it finds none left. So
  // the daemon takes the turn away at a place that it can name, and name again in a replay.
  std::atomic<int64_t> entries_left;
};

// Who has come last to what others wait for, and when. That one writes it, if the daemon wants waits.
struct LastArrival {
  std::atomic<Pe> pe;
  std::atomic<int64_t> time_ns;
};

// Times are stamps of the job's simulated loop.
struct SimulatedTime {
  // The holder of the turn, and between turns the daemon.
  std::atomic<int64_t> now_ns;
  // Daemon only. The program's clocks count from the origin. A turn ends when the next event is due.
  std::atomic<int64_t> origin_ns;
  std::atomic<int64_t> next_event_ns;
  // Daemon only. The number of the current turn.
  std::atomic<uint32_t> turn;
  // Its holder may copy that here when it has given the turn back. It is only a hint.
  std::atomic<uint32_t> ended_turn;
  // Daemon only. While this is not 0, threads that poll try to prove their loops endless. A proof holds until
  // the number changes.
  std::atomic<uint32_t> suspicion;
  // Daemon only. Another thread may have to end a spin, so none is stopped to wait for a transfer.
  std::atomic<bool> lets_spins_run;
  // Daemon only. A debugger has been at work on the job, or is about to.
  std::atomic<bool> is_debugged;
  // The holder. The last turn that did more than repeat itself, and the last that may have changed anything.
  std::atomic<uint32_t> progress;
  std::atomic<uint32_t> change;
  // The holder. The last turn that had news for all, and the indexes of the nodes that it has written to.
  std::atomic<uint32_t> news_for_all;
  Marks<pes_max> news_for_node;
  // At a call of MPI.
  LastArrival at_mpi;
};

// Debuggers pass this signal on without stopping, and few programs have a use for it.
inline constexpr int sampling_signal = SIGVTALRM;

}  // namespace gnisim
