// The seed's choices: who goes next, and for how long.
#pragma once

#include <cstddef>

#include "nic_sim/model/dice.hpp"
#include "nic_sim/model/types.hpp"

namespace gnisim::daemon {

class TurnOrder {
 public:
  // With `has_slow_pes`, a thread sometimes stands still for as long as a hold of chaos lasts.
  TurnOrder(uint64_t seed, bool has_slow_pes)
      : dice_(Dice(seed).about("turns")), has_slow_pes_(has_slow_pes) {}

  struct Choice {
    // Of the threads that are ready.
    size_t index;
    uint32_t calls;
  };
  Choice next(size_t ready);
  // How long a thread stands still that could go on, and has done so `pauses` times before. Mostly zero.
  Duration pause(uint64_t pauses);

 private:
  Dice dice_;
  bool has_slow_pes_;
  uint64_t choices_ = 0;
};

}  // namespace gnisim::daemon
