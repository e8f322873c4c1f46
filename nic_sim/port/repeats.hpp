// Tells transfers that get a program on from those with which it polls, as for a lock or a remote flag.
#pragma once

#include "nic_sim/model/transaction.hpp"

namespace gnisim::port {

enum class Novelty : uint8_t {
  fresh,
  // A get or an AMO that the process has made before, with nothing but such transfers in between.
  repeat,
  // The same, but it takes turns with another AMO on its word, as taking a lock does with giving it back.
  toggle,
};

// Both are for the holder of the turn.
Novelty novelty_of(const Transaction& transaction, uint32_t node_index);
// The process has done something else that gets it on.
void forget_repeats();

}  // namespace gnisim::port
