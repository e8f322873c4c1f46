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
  // False if the flight must be tried again: it found a lock taken, or has more slices.
  bool land(Flight& flight);
  static void complete(Flight& flight);

 private:
  engine::Outcome carry_out(Flight& flight);

  const Machine& machine_;
  Collectives& collectives_;
};

}  // namespace gnisim::daemon
