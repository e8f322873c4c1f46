#include "nic_sim/daemon/simulation/turn_order.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace gnisim::daemon {

TurnOrder::Choice TurnOrder::next(std::span<const Candidate> ready, ModelTime now) {
  if (is_calm_) return next_calmly(ready, now);
  // Each order of magnitude is as likely. Short turns part two calls, and long ones let a thread run ahead.
  constexpr uint64_t magnitudes = 11;
  const Dice dice = dice_.about(++choices_);
  const uint64_t calls_max = uint64_t{1} << dice.about(1).below(magnitudes);
  return {dice.below(ready.size()), static_cast<uint32_t>(1 + dice.about(2).below(calls_max))};
}

TurnOrder::Choice TurnOrder::next_calmly(std::span<const Candidate> ready, ModelTime now) {
  constexpr std::chrono::milliseconds share{4};
  constexpr uint32_t calls_in_share = 10'000;
  constexpr uint32_t last_calls_max = 16;
  auto chosen = std::find_if(ready.begin(), ready.end(),
                             [this](const Candidate& each) { return each.id == favoured_; });
  if (chosen == ready.end()) {
    const auto rank_of = [this](const Candidate& each) {
      return std::pair(each.last_turn, dice_.about(each.id).bits());
    };
    chosen = std::min_element(ready.begin(), ready.end(), [&](const Candidate& one, const Candidate& other) {
      return rank_of(one) < rank_of(other);
    });
    favoured_ = chosen->id;
    share_end_ = now + share;
  }
  const auto index = static_cast<size_t>(chosen - ready.begin());
  if (now < share_end_) return {index, calls_in_share};
  // A share ends at any call, or a thread that gives a lock back and takes it again would keep it for good.
  favoured_.reset();
  return {index, static_cast<uint32_t>(1 + dice_.about(~++choices_).below(last_calls_max))};
}

}  // namespace gnisim::daemon
