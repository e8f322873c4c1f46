#include "nic_sim/daemon/traffic/holds.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::daemon {

void Holds::drop_lifted(std::vector<Hold>& holds) const {
  std::erase_if(holds, [this](const Hold& hold) { return are_all_lifted_ || lifted_.contains(hold.rule); });
}

ModelTime Holds::end_of(const Wait& wait) const {
  Duration total{};
  for (const Hold& hold : wait.holds_) total = faults::sum(total, hold.time);
  return wait.start_ + total;
}

std::unique_ptr<Holds::Wait> Holds::wait(std::vector<Hold> holds, ModelTime start, EventLoop::Work then,
                                         EventLoop::Herald herald) {
  drop_lifted(holds);
  if (std::all_of(holds.begin(), holds.end(), [](const Hold& hold) { return hold.time == Duration{}; }))
    return nullptr;
  auto wait = std::make_unique<Wait>();
  wait->holds_ = std::move(holds);
  wait->start_ = start;
  wait->then_ = std::move(then);
  wait->herald_ = std::move(herald);
  waits_.push_back(*wait);
  set_timer(*wait, end_of(*wait));
  return wait;
}

void Holds::set_timer(Wait& wait, ModelTime end) {
  wait.end_ = end;
  const auto finish = [&wait] {
    wait.unlink();
    // The work is taken out first, since it may destroy the wait.
    std::exchange(wait.then_, nullptr)();
  };
  wait.timer_ = loop_.at(end, finish, wait.herald_);
}

void Holds::lift(std::span<const RuleId> rules) {
  lifted_.insert(rules.begin(), rules.end());
  const ModelTime now = loop_.now();
  for (Wait& wait : waits_) {
    drop_lifted(wait.holds_);
    if (const ModelTime end = std::max(now, end_of(wait)); end < wait.end_) set_timer(wait, end);
  }
}

void Holds::lift_all() {
  are_all_lifted_ = true;
  lift({});
}

}  // namespace gnisim::daemon
