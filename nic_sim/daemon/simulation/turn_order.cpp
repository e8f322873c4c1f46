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

void TurnOrder::add(const faults::ThreadName& name, ModelTime last_turn) {
  const uint64_t id = uint64_t{raw(name.pe)} << 48 ^ uint64_t { name.process } << 32 ^ name.thread;
  ready_.emplace(name, ranks_.emplace(last_turn, dice_.about(id).bits(), name).first);
}

void TurnOrder::remove(const faults::ThreadName& name) {
  const auto found = ready_.find(name);
  ranks_.erase(found->second);
  ready_.erase(found);
}

TurnOrder::Choice TurnOrder::next(ModelTime now) {
  if (is_calm_) return next_calmly(now);
  // Short turns part two calls, and long ones let a thread run ahead.
  constexpr uint64_t magnitudes = 11;
  const Dice dice = dice_.about(++choices_);
  return {ready_.nth(dice.below(ready_.size()))->first, calls_up_to(magnitudes, dice)};
}

TurnOrder::Choice TurnOrder::next_calmly(ModelTime now) {
  constexpr std::chrono::milliseconds share{10};
  constexpr uint32_t calls_in_turn = 10'000;
  constexpr uint64_t last_magnitudes = 7;
  const faults::ThreadName chosen =
      favoured_ && ready_.contains(*favoured_) ? *favoured_ : std::get<faults::ThreadName>(*ranks_.begin());
  // The clock may have jumped since, and a turn is never longer than this.
  constexpr std::chrono::milliseconds longest_turn{1};
  Duration& used = used_[chosen];
  if (favoured_ == chosen) used += std::min<Duration>(now - last_choice_, longest_turn);
  favoured_ = chosen;
  last_choice_ = now;
  if (used < share) return {chosen, calls_in_turn};
  // A share ends at any call, or a thread that gives a lock back and takes it again would keep it for good.
  used = {};
  favoured_.reset();
  return {chosen, calls_up_to(last_magnitudes, dice_.about(~++choices_)), 2 * longest_turn};
}

}  // namespace gnisim::daemon
