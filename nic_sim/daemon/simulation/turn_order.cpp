#include "nic_sim/daemon/simulation/turn_order.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace gnisim::daemon {
namespace {

// Each power of two is as likely a bound.
uint32_t calls_up_to(uint64_t magnitudes, const Dice& dice) {
  return static_cast<uint32_t>(1 + dice.about(2).below(uint64_t{1} << dice.about(1).below(magnitudes)));
}

}  // namespace

TurnOrder::Choice TurnOrder::next(std::span<const Candidate> ready, ModelTime now) {
  if (is_calm_) return next_calmly(ready, now);
  // Short turns part two calls, and long ones let a thread run ahead.
  constexpr uint64_t magnitudes = 11;
  const Dice dice = dice_.about(++choices_);
  return {dice.below(ready.size()), calls_up_to(magnitudes, dice)};
}

TurnOrder::Choice TurnOrder::next_calmly(std::span<const Candidate> ready, ModelTime now) {
  constexpr std::chrono::milliseconds share{10};
  constexpr uint32_t calls_in_turn = 10'000;
  constexpr uint64_t last_magnitudes = 7;
  auto chosen = std::find_if(ready.begin(), ready.end(),
                             [this](const Candidate& each) { return each.id == favoured_; });
  if (chosen == ready.end()) {
    const auto rank_of = [this](const Candidate& each) {
      return std::pair(each.last_turn, dice_.about(each.id).bits());
    };
    chosen = std::min_element(ready.begin(), ready.end(), [&](const Candidate& one, const Candidate& other) {
      return rank_of(one) < rank_of(other);
    });
  }
  // The clock may have jumped since, and a turn is never longer than this.
  constexpr std::chrono::milliseconds longest_turn{1};
  if (favoured_ == chosen->id) used_[*favoured_] += std::min<Duration>(now - last_choice_, longest_turn);
  favoured_ = chosen->id;
  last_choice_ = now;
  const auto index = static_cast<size_t>(chosen - ready.begin());
  if (used_[chosen->id] < share) return {index, calls_in_turn};
  // A share ends at any call, or a thread that gives a lock back and takes it again would keep it for good.
  used_[*std::exchange(favoured_, std::nullopt)] = {};
  return {index, calls_up_to(last_magnitudes, dice_.about(~++choices_)), 2 * longest_turn};
}

}  // namespace gnisim::daemon
