// The seed's choices: who goes next, and for how long.
//
// Left to itself, the order is a random walk. Under chaos it is calm instead: a thread goes on until it waits
// or has had its share, and then the one that has waited longest takes over. All else that mixes the threads
// is then a hold or a pause, which a rule can name and a story can tell.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>

#include "nic_sim/daemon/time/model_time.hpp"
#include "nic_sim/model/dice.hpp"

namespace gnisim::daemon {

class TurnOrder {
 public:
  TurnOrder(uint64_t seed, bool is_calm) : dice_(Dice(seed).about("turns")), is_calm_(is_calm) {}

  struct Candidate {
    uint64_t id;
    ModelTime last_turn;
  };
  struct Choice {
    size_t index;
    uint32_t calls;
    // If it makes all those calls, it stands still for this long, so that threads which poll get to look.
    Duration rest{};
  };
  // There is at least one that is ready.
  Choice next(std::span<const Candidate> ready, ModelTime now);

 private:
  Choice next_calmly(std::span<const Candidate> ready, ModelTime now);

  Dice dice_;
  bool is_calm_;
  uint64_t choices_ = 0;
  // The thread that has had the last turn, from then on, and goes on if it can.
  std::optional<uint64_t> favoured_;
  ModelTime last_choice_;
  // By thread: for how long it has run since its last share ended.
  std::map<uint64_t, Duration> used_;
};

}  // namespace gnisim::daemon
