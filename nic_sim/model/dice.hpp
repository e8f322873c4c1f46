// Random numbers that depend only on what they are asked about, never on the order of asking.
#pragma once

#include <cstdint>
#include <string_view>

namespace gnisim {

class Dice {
 public:
  explicit constexpr Dice(uint64_t seed) : state_(mix(seed)) {}

  // Independent dice for each `subject`.
  constexpr Dice about(uint64_t subject) const { return Dice(state_ ^ mix(~subject)); }
  constexpr Dice about(std::string_view subject) const {
    Dice dice = *this;
    for (const char letter : subject) dice = dice.about(static_cast<unsigned char>(letter));
    return dice;
  }

  constexpr uint64_t bits() const { return state_; }
  constexpr uint64_t below(uint64_t bound) const { return state_ % bound; }
  // From 0 up to, but not including, 1.
  constexpr double fraction() const { return static_cast<double>(state_ >> 11) * 0x1p-53; }

 private:
  // SplitMix64. The standard's distributions differ between libraries, and a saved seed must not.
  static constexpr uint64_t mix(uint64_t value) {
    value += 0x9E37'79B9'7F4A'7C15;
    value = (value ^ value >> 30) * 0xBF58'476D'1CE4'E5B9;
    value = (value ^ value >> 27) * 0x94D0'49BB'1331'11EB;
    return value ^ value >> 31;
  }

  uint64_t state_;
};

}  // namespace gnisim
