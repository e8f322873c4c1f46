// The daemon's driver of the engine: lands a flight as its fate demands, and reports its completion.
#pragma once

#include "nic_sim/daemon/collectives.hpp"
#include "nic_sim/daemon/links/ferry.hpp"

namespace gnisim::daemon {

class Carrier {
 public:
  Carrier(const Machine& machine, Collectives& collectives, Ferry& ferry)
      : machine_(machine), collectives_(collectives), ferry_(ferry) {}

  // Takes over the payload of a flight that will not land at once.
  static void keep_payload(Flight& flight);
  enum class Progress : uint8_t { landed, has_more, lock_taken, must_wait };
  // Takes the next step. For another host, it has landed once all its steps are on their way.
  Progress land(Flight& flight);
  static void complete(Flight& flight);

 private:
  engine::Outcome carry_out(Flight& flight);
  // Finds the ends that are on this host, and the steps.
  engine::Outcome prepare(Flight& flight, Transaction& whole, engine::Route& route) const;
  engine::Outcome take_step(Flight& flight, const Transaction& step, const engine::Route& route);

  const Machine& machine_;
  Collectives& collectives_;
  Ferry& ferry_;
};

}  // namespace gnisim::daemon
