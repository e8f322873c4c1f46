// Work that has met a lock waits here, and all later work of the same initiator behind it, so that a link
// still keeps each initiator's order.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/daemon/traffic/landing.hpp"

namespace gnisim::daemon {

class RetryLines {
 public:
  // It returns false if it has met a lock.
  using Attempt = std::function<bool()>;

  explicit RetryLines(EventLoop& loop) : loop_(loop) {}

  bool is_clear(uint64_t initiator) const { return !lines_.contains(initiator); }
  void park(uint64_t initiator, Attempt attempt) {
    Line& line = lines_[initiator];
    if (line.attempts.empty()) retry_later(initiator);
    line.attempts.push_back(std::move(attempt));
  }

 private:
  struct Line {
    std::deque<Attempt> attempts;
    Timer timer;
  };

  void retry_later(uint64_t initiator) {
    lines_.at(initiator).timer = loop_.after(lock_retry_period, [this, initiator] {
      for (auto& attempts = lines_.at(initiator).attempts; !attempts.empty(); attempts.pop_front()) {
        if (!attempts.front()()) return retry_later(initiator);
      }
      lines_.erase(initiator);
    });
  }

  EventLoop& loop_;
  std::map<uint64_t, Line> lines_;
};

}  // namespace gnisim::daemon
