// Runs the timing model on the event loop.
#pragma once

#include <functional>
#include <unordered_map>

#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/daemon/traffic/transfer.hpp"
#include "nic_sim/model/network_timing.hpp"

namespace gnisim::daemon {

class Pacer {
 public:
  // It is called once both times are known, which is before the first of them.
  using Arrival = std::function<void(ModelTime reaches_target, ModelTime responds)>;

  Pacer(EventLoop& loop, ProgramClock clock, const Topology& topology, const Timing& timing)
      : loop_(loop), clock_(clock), model_(topology, timing), slack_(timing[Parameter::request_latency]) {}

  void send(const Transfer& transfer, ModelTime departure, Arrival arrival);

 private:
  void run_model();
  void set_timer();

  EventLoop& loop_;
  ProgramClock clock_;
  NetworkTiming model_;
  // Nothing lands sooner than this after its chunk leaves, so the model may lag by that much.
  ExactTime slack_;
  std::unordered_map<TransferId, Arrival> arrivals_;
  Timer timer_;
};

}  // namespace gnisim::daemon
