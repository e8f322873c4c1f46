// The host's own time, also in a process whose clocks are modelled.
#pragma once

#include <sys/time.h>

#include <chrono>
#include <cstdint>
#include <ctime>

// This comes with the simulation's clocks.
extern "C" [[gnu::weak]] int gnisim_clock_read_host(timespec* time);

namespace gnisim {

struct Clock {
  using time_point = std::chrono::steady_clock::time_point;

  static time_point now() {
    timespec time{};
    gnisim_clock_read_host != nullptr ? gnisim_clock_read_host(&time) : clock_gettime(CLOCK_MONOTONIC, &time);
    return time_point(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
  }
};

inline constexpr Clock::time_point never = Clock::time_point::max();

// As times are kept in shared memory.
inline int64_t stamp_of(Clock::time_point time) {
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

inline bool is_timer_set(decltype(ITIMER_REAL) which) {
  itimerval timer{};
  return getitimer(which, &timer) == 0 && timerisset(&timer.it_value);
}

}  // namespace gnisim
