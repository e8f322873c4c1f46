// Measures the CPU time that a thread spends in the program, between two of our calls.
//
// The thread's CPU clock costs a system call, which is more than most gaps take. So the wall clock measures
// first: a gap that is too short to count is also too short for the thread to have lost its core.
#pragma once

#include <atomic>

#include "nic_sim/model/types.hpp"

namespace gnisim::port {

Duration thread_cpu_time();

// All zero is a valid state.
class Stopwatch {
 public:
  // A gap shorter than this counts as nothing.
  static constexpr Duration threshold = std::chrono::microseconds(1);
  // On a busy host, cold caches and the kernel's way back from a signal handler take up to this much.
  static constexpr Duration threshold_after_sleep = std::chrono::nanoseconds(2500);
  static constexpr Duration threshold_after_signal = std::chrono::microseconds(8);

  void start();
  // The same for a thread that has slept.
  void restart();
  struct Gap {
    Duration time;
    // The thread has lost its core or has had a signal, and the time includes some of the kernel's.
    bool was_interrupted;
  };
  // Since the start.
  Gap stop();

  // These two are for a signal handler, which has read the CPU clock itself.
  Duration reading_at(Duration cpu_time) const { return cpu_time - cpu_ - Duration(left_out_ns_); }
  void leave_out(Duration span) { std::atomic_ref(left_out_ns_) += span.count(); }

 private:
  // What the two clocks have read at one moment: the start, or after a stop then.
  Duration wall_;
  Duration cpu_;
  int64_t left_out_ns_;
  uint32_t cold_gaps_left_;
};

}  // namespace gnisim::port
