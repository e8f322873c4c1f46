// Decides, from the seed, what to hold back, whom to pause, and for how long.
//
// Most ordering bugs show the first time that their code runs, so an operation's chance of a hold falls with
// its number at its site. Some sites are slow throughout instead, for bugs that only a late round has. In
// real time each run mixes the two, and its holds must outlast the host's own delays. In simulated time the
// PEs are otherwise calm, and seeds that follow each other take turns at four strategies.
#pragma once

#include <optional>
#include <unordered_map>

#include "nic_sim/faults/naming.hpp"
#include "nic_sim/model/dice.hpp"

namespace gnisim::faults {

class Chaos {
 public:
  enum class Strategy : uint8_t {
    random_walk,   // Many short holds and pauses, which mix the PEs finely.
    first_visits,  // A few long ones, as good as for as long as is legal.
    slow_sites,    // The same one each time that a site is reached.
    slow_pe,       // One PE has the lowest priority, and that passes on at a few change points.
    real_time,
  };

  Chaos(uint64_t seed, uint32_t pes, bool is_simulated);
  Strategy strategy() const { return strategy_; }

  // Its time is the host's or the simulation's, as is `now`.
  std::optional<Fate::Hold> disturb(const Name& name, const Subject& subject, Duration now);
  // For a PE whose wait has ended. `others_sleep` is how long it is until all the others are awake.
  Duration pause(const Name& name, Duration now, Duration others_sleep);

 private:
  enum class Point : uint8_t { post, blocking_post, wake };
  struct History {
    // For how long the PE has had something held, and until when.
    Duration burden{};
    Duration burdened_until{};
    uint64_t wakes = 0;
  };

  Dice dice_of(const Name& name) const { return dice_.about(name.hash).about(name.number); }
  // Each gives zero for no disturbance.
  ExactTime in_real_time(const Name& name, Point point) const;
  ExactTime in_simulated_time(const Name& name, Point point);
  ExactTime at_slow_site(const Name& name, Point point) const;
  ExactTime of_slow_pe(const Name& name);
  Duration bear(Pe pe, ExactTime wanted, Duration now);

  Dice dice_;
  Strategy strategy_;
  // Counts the seeds that have had this strategy.
  uint64_t round_;
  uint32_t pes_;
  uint32_t sleeps_outlasted_ = 0;
  std::unordered_map<Pe, History> histories_;
};

}  // namespace gnisim::faults
