// The host's own time, also in a process whose clocks are modelled.
#pragma once

#include <chrono>
#include <ctime>

// These come with a preloaded library.
extern "C" {
[[gnu::weak]] int gnisim_clock_read_host(timespec* time);
// From now on the clocks run `scale` times slower, unless they do already.
[[gnu::weak]] void gnisim_clock_stretch(double scale);
[[gnu::weak]] void gnisim_clock_release();
}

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

}  // namespace gnisim
