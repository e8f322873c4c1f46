// The seed's choices: who goes next, and for how long.
//
// Left to itself, the order is a random walk. Under chaos it is calm instead: a thread goes on until it waits
// or has had its share, and then the one that has waited longest takes over. All else that mixes the threads
// is then a hold or a pause, which a rule can name and a story can tell.
#pragma once

#include <boost/container/flat_map.hpp>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "nic_sim/daemon/time/model_time.hpp"
#include "nic_sim/faults/recording.hpp"
#include "nic_sim/model/dice.hpp"

namespace gnisim::daemon {

class TurnOrder {
 public:
  TurnOrder(uint64_t seed, bool is_calm) : dice_(Dice(seed).about("turns")), is_calm_(is_calm) {}

  // The thread is ready, and then no longer.
  void add(const faults::ThreadName& name, ModelTime last_turn);
  void remove(const faults::ThreadName& name);

  struct Choice {
    faults::ThreadName thread;
    uint32_t calls;
    // If it makes all those calls, it stands still for this long, so that threads which poll get to look.
    Duration rest{};
  };
  // There is at least one that is ready.
  Choice next(ModelTime now);

 private:
  // When its last turn ended, and a number by the seed that breaks ties.
  using Rank = std::tuple<ModelTime, uint64_t, faults::ThreadName>;

  Choice next_calmly(ModelTime now);

  Dice dice_;
  bool is_calm_;
  uint64_t choices_ = 0;
  // The order of names is the order in which the seed's choices count threads.
  boost::container::flat_map<faults::ThreadName, std::set<Rank>::iterator> ready_;
  std::set<Rank> ranks_;
  // The thread that has had the last turn, from then on, and goes on if it can.
  std::optional<faults::ThreadName> favoured_;
  ModelTime last_choice_;
  // By thread: for how long it has run since its last share ended.
  std::map<faults::ThreadName, Duration> used_;
};

}  // namespace gnisim::daemon
