// The daemon's driver of the engine: lands a flight as its fate demands, and reports its completion.
#pragma once

#include "nic_sim/daemon/collectives.hpp"
#include "nic_sim/daemon/flight.hpp"

namespace gnisim::daemon {

class Carrier {
 public:
  Carrier(const Machine& machine, Collectives& collectives) : machine_(machine), collectives_(collectives) {}

  // Takes over the payload of a flight that will not land at once.
  static void keep_payload(Flight& flight);
  enum class Progress : uint8_t { landed, has_more, lock_taken, must_wait };
  // Takes the next step.
  Progress land(Flight& flight);
  static void complete(Flight& flight);

 private:
  engine::Outcome carry_out(Flight& flight);
  static engine::Outcome take_step(Flight& flight, Transaction step, engine::Route route);

  const Machine& machine_;
  Collectives& collectives_;
};

}  // namespace gnisim::daemon
