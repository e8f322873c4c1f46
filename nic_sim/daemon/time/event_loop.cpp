#include "nic_sim/daemon/time/event_loop.hpp"

namespace gnisim::daemon {

Timer& Timer::operator=(Timer&& other) noexcept {
  cancel();
  loop_ = std::exchange(other.loop_, nullptr);
  key_ = other.key_;
  return *this;
}

void Timer::cancel() {
  if (loop_ != nullptr) std::exchange(loop_, nullptr)->agenda_.erase(key_);
}

Timer EventLoop::at(ModelTime time, Work work, Herald herald) {
  const Key key{time, ++last_serial_};
  agenda_.emplace_hint(agenda_.end(), key, Event{std::move(work), std::move(herald)});
  return {*this, key};
}

// The event leaves the agenda first, so that its work may destroy its timer.
void EventLoop::run_next() { agenda_.extract(agenda_.begin()).mapped().work(); }

}  // namespace gnisim::daemon
