// Waiting time by call site, and whom it was spent waiting for.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "nic_sim/model/records.hpp"

namespace gnisim::observe {

class WaitTotals {
 public:
  struct Total {
    // As in "for PE 3 (80%) or its own transfers to PE 1 (20%)". It is empty if nothing is known.
    std::string whom() const;

    uint32_t site = 0;
    double time = 0;
    uint64_t count = 0;
    std::map<std::pair<WaitCause, Pe>, double> by_cause;
    // The longest of them.
    Pe pe{};
    double begun = 0;
    double ended = 0;
  };

  void add(const WaitRecord& wait, uint32_t site);
  std::vector<const Total*> longest(size_t most) const;

 private:
  std::map<uint32_t, Total> by_site_;
};

}  // namespace gnisim::observe
