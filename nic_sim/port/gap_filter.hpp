// Tells a short computation from the host's noise.
//
// After a change of turn the caches are cold, so a few instructions between two calls can take microseconds.
// But they seldom do, while a computation comes at the same place each time.
#pragma once

#include <algorithm>
#include <array>

#include "nic_sim/model/dice.hpp"
#include "nic_sim/port/stopwatch.hpp"

namespace gnisim::port {

// All zero is a valid state.
class GapFilter {
 public:
  // Gives what counts of a gap that has ended at `place`. A long loop of polls meets many of the host's
  // interrupts.
  Duration count(Stopwatch::Gap gap, uint64_t place, bool is_polling) {
    const std::chrono::microseconds beyond_noise{gap.was_interrupted || is_polling ? 80 : 8};
    constexpr int doubt_max = 4;
    uint8_t& doubt = doubts_[Dice(place).below(doubts_.size())];
    const bool is_usual = doubt <= 1;
    doubt = static_cast<uint8_t>(std::clamp(doubt + (gap.time == Duration{} ? 1 : -1), 0, doubt_max));
    return is_usual || gap.time >= beyond_noise ? gap.time : Duration{};
  }

 private:
  std::array<uint8_t, 256> doubts_;
};

}  // namespace gnisim::port
