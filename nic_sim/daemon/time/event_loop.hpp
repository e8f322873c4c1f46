// The daemon's one agenda.
//
// All that is to happen later is an event here. Events run in the order of their times, those at one time in
// the order in which they were made, and none runs early. What time it is, and who runs the events that are
// due, is left to a HostLoop or a SimulatedLoop, so the code above cannot tell the two apart.
#pragma once

#include <functional>
#include <map>
#include <utility>

#include "nic_sim/daemon/time/model_time.hpp"

namespace gnisim::daemon {

class EventLoop {
  // The time, and a serial number.
  using Key = std::pair<ModelTime, uint64_t>;

 public:
  using Work = std::function<void()>;
  // Runs shortly before an event, to wake a process that waits for it. It gets the time until which to stay
  // awake.
  using Herald = std::function<void(ModelTime)>;

  // Cancels its event when it is destroyed or assigned to, so the event may refer to whatever holds its
  // timer.
  class [[nodiscard]] Timer {
   public:
    Timer() = default;
    Timer(Timer&& other) noexcept : loop_(std::exchange(other.loop_, nullptr)), key_(std::move(other.key_)) {}
    Timer& operator=(Timer&& other) noexcept;
    ~Timer() { cancel(); }

    bool is_pending() const { return loop_ != nullptr && loop_->agenda_.contains(key_); }
    void cancel();
    // Lets the event run whatever becomes of this handle.
    void detach() { loop_ = nullptr; }

   private:
    friend EventLoop;
    Timer(EventLoop& loop, Key key) : loop_(&loop), key_(std::move(key)) {}

    EventLoop* loop_ = nullptr;
    Key key_;
  };

  EventLoop() = default;
  EventLoop(const EventLoop&) = delete;
  virtual ~EventLoop() = default;

  virtual ModelTime now() const = 0;
  Timer at(ModelTime time, Work work, Herald herald = {});
  Timer after(Duration delay, Work work) { return at(now() + delay, std::move(work)); }
  // It is end_of_time if there is no event.
  ModelTime next_time() const { return agenda_.empty() ? end_of_time : agenda_.begin()->first.first; }

 protected:
  void run_next();
  // Empty if the next event has none, or it has been taken.
  Herald take_next_herald() { return std::exchange(agenda_.begin()->second.herald, nullptr); }

 private:
  struct Event {
    Work work;
    Herald herald;
  };

  std::map<Key, Event> agenda_;
  uint64_t last_serial_ = 0;
};

using Timer = EventLoop::Timer;

}  // namespace gnisim::daemon
