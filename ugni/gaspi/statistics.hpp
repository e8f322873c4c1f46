// The counters of gaspi_statistic_counter_get. They count only at a verbosity above 0.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace gnisim::gaspi {

enum class Counter : uint8_t {
  bytes_written,
  bytes_read,
  barriers,
  waits,
  writes,
  write_notifies,
  reads,
  read_notifies,
  segment_creates,
  segment_allocs,
  segment_registers,
  segment_deletes,
  segment_binds,
  segment_uses,
  // These count nanoseconds.
  time_in_barrier,
  time_in_wait,
  time_in_waitsome,
  time_waiting,
};

[[gnu::visibility("hidden")]] inline constinit std::atomic<uint32_t> verbosity{0};

[[gnu::cold]] void add_to(Counter counter, uint64_t amount);

[[gnu::always_inline]] inline void tally(Counter counter, uint64_t amount = 1) {
  if (verbosity.load(std::memory_order_relaxed) != 0) [[unlikely]]
    add_to(counter, amount);
}

// It counts the time for which it lives.
class Stopwatch {
 public:
  explicit Stopwatch(Counter counter) : counter_(counter) {
    if (verbosity.load(std::memory_order_relaxed) != 0) [[unlikely]]
      start_ = std::chrono::steady_clock::now();
  }
  Stopwatch(const Stopwatch&) = delete;
  ~Stopwatch() {
    if (!start_) [[likely]]
      return;
    const auto nanoseconds =
        static_cast<uint64_t>(std::chrono::nanoseconds(std::chrono::steady_clock::now() - *start_).count());
    add_to(counter_, nanoseconds);
    add_to(Counter::time_waiting, nanoseconds);
  }

 private:
  Counter counter_;
  std::optional<std::chrono::steady_clock::time_point> start_;
};

}  // namespace gnisim::gaspi
