// Whether spinning for an answer has paid of late. It does only while the one who answers has a core of its
// own.
#pragma once

#include <algorithm>
#include <cstdint>

namespace gnisim {

// All zero is a valid state.
class SpinHabit {
 public:
  // Ask once for each wait.
  bool is_worth_trying() { return waits_to_skip_ == 0 || --waits_to_skip_ == 0; }
  void note_success() { failures_ -= failures_ != 0 ? 1 : 0; }
  void note_failure() {
    constexpr uint32_t failures_max = 10;
    failures_ = std::min(failures_ + 2, failures_max);
    waits_to_skip_ = 1U << failures_ >> 2;
  }

 private:
  uint32_t failures_ = 0;
  uint32_t waits_to_skip_ = 0;
};

}  // namespace gnisim
