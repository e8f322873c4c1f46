// Names each operation in a way that holds from run to run: by its PE, its target, its kind and its call
// site, and its number among those that share all four. A spin in one place then shifts nothing in another.
#pragma once

#include <unordered_map>

#include "nic_sim/faults/fate.hpp"

namespace gnisim::faults {

struct Name {
  Pe from{};
  Pe to{};
  // A call that a rule may refuse has no kind of traffic, and neither has a wake.
  std::optional<Traffic> traffic;
  const Site* site = nullptr;
  // The first hash covers the site alone, and the second the PE, the target, the kind and the site.
  uint64_t site_hash = 0;
  uint64_t hash = 0;
  uint64_t number = 0;
};

class Naming {
 public:
  struct Named {
    Name name;
    // What chaos has made of the operation's first transaction, which goes for the others too.
    std::optional<std::optional<Fate::Hold>> hold;
  };
  // It lasts until the next call.
  Named& name(const Subject& subject);
  Name name_call(std::string_view call, const Subject& subject);
  void retire(uint64_t operation) { operations_.erase(operation); }

 private:
  Name count(Name name, std::string_view call);

  std::unordered_map<const Site*, uint64_t> site_hashes_;
  std::unordered_map<uint64_t, uint64_t> counts_;
  // One name for each of the operation's targets.
  std::unordered_map<uint64_t, std::unordered_map<Pe, Named>> operations_;
  Named single_;
};

}  // namespace gnisim::faults
