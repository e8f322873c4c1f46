// Keeps the time of the holds that rules and chaos put on a job's transfers and datagrams. The holds of one
// wait add up, and lifting a rule takes its hold out of every wait, whatever that wait is for.
#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/faults/fate.hpp"

namespace gnisim::daemon {

class Holds {
 public:
  using Hold = faults::Fate::Hold;

  // Destroying it cancels it.
  class Wait
      : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
   public:
    bool is_over() const { return !is_linked(); }
    ModelTime end() const { return end_; }
    ModelTime start() const { return start_; }
    const std::vector<Hold>& holds() const { return holds_; }

   private:
    friend Holds;

    std::vector<Hold> holds_;
    ModelTime start_;
    ModelTime end_;
    EventLoop::Work then_;
    EventLoop::Herald herald_;
    Timer timer_;
  };

  // The times of holds are on that clock.
  explicit Holds(EventLoop& loop) : loop_(loop) {}

  // Calls `then` when the holds have lasted from `start`. It gives null instead if none of them stands.
  std::unique_ptr<Wait> wait(std::vector<Hold> holds, ModelTime start, EventLoop::Work then,
                             EventLoop::Herald herald = {});
  void drop_lifted(std::vector<Hold>& holds) const;

  void lift(std::span<const RuleId> rules);
  // Nothing is held from now on, not even by chaos.
  void lift_all();

 private:
  void set_timer(Wait& wait, ModelTime end);
  ModelTime end_of(const Wait& wait) const;

  EventLoop& loop_;
  // Oldest first, which is the order in which they end when a rule is lifted.
  boost::intrusive::list<Wait, boost::intrusive::constant_time_size<false>> waits_;
  std::set<RuleId> lifted_;
  bool are_all_lifted_ = false;
};

}  // namespace gnisim::daemon
