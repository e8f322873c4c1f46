#include "nic_sim/daemon/simulation/turn_order.hpp"

#include <chrono>
#include <cmath>

namespace gnisim::daemon {

TurnOrder::Choice TurnOrder::next(size_t ready) {
  // Each order of magnitude is as likely. Short turns part two calls, and long ones let a thread run ahead.
  constexpr uint64_t magnitudes = 11;
  const Dice dice = dice_.about(++choices_);
  const uint64_t calls_max = uint64_t{1} << dice.about(1).below(magnitudes);
  return {dice.below(ready), static_cast<uint32_t>(1 + dice.about(2).below(calls_max))};
}

Duration TurnOrder::pause(uint64_t pauses) {
  constexpr std::chrono::microseconds least{20};
  constexpr double most_over_least = 4000;
  // The chance falls as the run goes on, so that a long one is not mostly pauses.
  constexpr double first_chance = 0.25;
  constexpr double early_pauses = 8;
  const Dice dice = dice_.about(++choices_);
  const double chance = first_chance * early_pauses / (early_pauses + static_cast<double>(pauses));
  if (!has_slow_pes_ || dice.fraction() >= chance) return {};
  return std::chrono::ceil<Duration>(least * std::pow(most_over_least, dice.about(1).fraction()));
}

}  // namespace gnisim::daemon
