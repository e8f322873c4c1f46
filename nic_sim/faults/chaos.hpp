// Decides, from the seed, what to hold back and for how long.
//
// Most ordering bugs show the first time that their code runs, so an operation's chance of a hold falls with
// its number at its site. Some sites are slow throughout instead, for bugs that only a late round has.
#pragma once

#include "nic_sim/faults/naming.hpp"
#include "nic_sim/model/dice.hpp"

namespace gnisim::faults {

class Chaos {
 public:
  // The long holds are `patience` times as long as on an idle host.
  Chaos(uint64_t seed, int patience);

  // Its time is the host's, as is `now`.
  std::optional<Fate::Hold> disturb(const Name& name, const Subject& subject, Duration now);

 private:
  struct Burden {
    // For how long the PE has had something held, and until when.
    Duration total{};
    Duration until{};
  };

  Dice dice_;
  int patience_;
  std::unordered_map<Pe, Burden> burdens_;
};

}  // namespace gnisim::faults
