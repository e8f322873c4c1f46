// The transport to the nodes that this daemon runs.
#pragma once

#include <functional>

#include "nic_sim/daemon/tables/router.hpp"
#include "nic_sim/daemon/traffic/transport.hpp"
#include "nic_sim/protocol/host_messages.hpp"

namespace gnisim::daemon {

class LocalTransport : public Transport {
 public:
  // Takes a leaf's post to the collective engine.
  using Reduce = std::function<engine::Outcome(const protocol::Leaf&)>;

  LocalTransport(const Router& router, const ProtectionDomain& domain, Reduce reduce)
      : router_(router), domain_(domain), reduce_(std::move(reduce)) {}

  bool is_immediate() const override { return true; }
  bool has_room() const override { return true; }
  // The BTE goes in slices, so that no large transfer keeps the others waiting.
  uint64_t step_bytes_max(Unit unit) const override {
    return unit == Unit::bte ? uint64_t{4} << 20 : unlimited;
  }
  engine::Outcome find_target(const Transaction& whole, engine::Route& route) const override {
    return router_.find_target(domain_, whole, route);
  }
  engine::Outcome send(Transfer& transfer, const Transaction& step, const engine::Route& route,
                       const StepFaults& step_faults) override {
    if (step.action == Action::reduce)
      return reduce_({transfer.process.nic().address(), transfer.process.token, step});
    return land_step(domain_, step, route, step_faults);
  }

 private:
  const Router& router_;
  const ProtectionDomain& domain_;
  Reduce reduce_;
};

}  // namespace gnisim::daemon
