// Decides the fate of a job's transactions. A fate depends only on the rules and on the initiator's own
// sequence of operations, never on the order in which PEs reach the daemon.
#pragma once

#include <map>
#include <memory>

#include "nic_sim/faults/rule.hpp"

namespace gnisim::faults {

// A rule in force, perhaps for several jobs.
struct ArmedRule {
  Rule rule;
  uint64_t hits = 0;
};

using Rules = std::vector<std::shared_ptr<ArmedRule>>;

struct Subject {
  Pe from{};
  Pe to{};
  Traffic traffic{};
  Unit unit{};
  uint64_t bytes = 0;
  // Unique within the job; 0 for a transaction that is an operation by itself.
  uint64_t operation = 0;
  uint32_t attempt = 0;
};

struct Fate {
  Duration delay{};
  std::optional<Status> error;
};

class Injector {
 public:
  Injector(Chip chip, Rules rules);

  bool empty() const { return rules_.empty(); }

  // The kinds of traffic from `from` that the daemon must see, and whether it must see any that goes to `to`.
  TrafficMask armed_traffic(Pe from) const;
  bool is_armed(Pe from, Pe to) const;

  Fate decide(const Subject& subject);
  // No more transactions of the operation will come.
  void retire(uint64_t operation);

 private:
  struct Counted {
    std::shared_ptr<ArmedRule> armed;
    std::map<Pe, uint64_t> matches;
    // Whether each unfinished operation was picked, so that all its transactions share one count and one
    // fate.
    std::map<uint64_t, bool> picked;
  };

  static bool picks(Counted& counted, const Subject& subject);

  Chip chip_;
  std::vector<Counted> rules_;
};

}  // namespace gnisim::faults
