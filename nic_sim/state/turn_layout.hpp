// What the threads of a simulated job and its daemon share, to pass the turn. All zero is a valid state.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>

#include "nic_sim/model/types.hpp"

namespace gnisim {

// One thread's place in the simulation. The thread holds the turn while `grants` equals `asks`, unless it
// has been taken away.
struct alignas(64) Seat {
  enum class Request : uint8_t {
    pause,  // It can go on at once.
    wait,   // Until `until_ns`, or until there may be news for its node.
    sleep,  // Until `until_ns`.
    meet,   // It enters a call of MPI that all PEs make, and runs on without the turn.
    met,    // That call has returned.
    leave,
  };
  enum Trait : uint8_t {
    timed = 1 << 0,    // The program will notice how long the wait has been.
    endless = 1 << 1,  // Only another PE can end the wait.
    // The process has threads, children, sockets or timers, which keep real time.
    has_real_business = 1 << 2,
    spinning = 1 << 3,  // On plain memory.
  };

  // The thread only. Release: whoever sees a new count sees the four fields below.
  std::atomic<uint32_t> asks;
  std::atomic<Request> request;
  std::atomic<uint8_t> traits;
  std::atomic<int64_t> until_ns;
  // When the thread last did something other than look in vain.
  std::atomic<int64_t> idle_since_ns;
  // The thread only. It waits for a reply of the daemon.
  std::atomic<bool> is_asking_daemon;
  // The thread only. Counts the sampling signals that it has handled.
  std::atomic<uint32_t> samples;
  // The thread only. False if the program has its own use for that signal.
  std::atomic<bool> takes_samples;

  // Daemon only. The ask that has been answered. The thread sleeps on this word.
  std::atomic<uint32_t> grants;
  // Daemon only. How many calls the thread may make in this turn.
  std::atomic<uint32_t> calls;
  std::atomic<bool> is_taken_away;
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
  // The holder. The last turn that had news for all, and by a node's index the last that wrote to it.
  std::atomic<uint32_t> news_for_all;
  std::array<std::atomic<uint32_t>, pes_max> news_for_node;
};

// Debuggers pass this signal on without stopping, and few programs have a use for it.
inline constexpr int sampling_signal = SIGVTALRM;

}  // namespace gnisim
