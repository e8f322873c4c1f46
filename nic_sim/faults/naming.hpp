// Names each operation in a way that holds from run to run: by its PE, its target, its kind and its call
// site, and its number among those that share all four. A spin in one place then shifts nothing in another.
#pragma once

#include <unordered_map>

#include "nic_sim/faults/fate.hpp"

namespace gnisim::faults {

struct Name {
  // The keys of a rule that hits this operation alone, each after a blank.
  std::string keys() const;

  Pe from{};
  Pe to{};
  // A call that a rule may refuse has no kind of traffic.
  std::optional<Traffic> traffic;
  const Site* site = nullptr;
  // The first hash covers the site alone, and the second the PE, the target, the kind and the site.
  uint64_t site_hash = 0;
  uint64_t hash = 0;
  uint64_t number = 0;
};

class Naming {
 public:
  Name name(const Subject& subject);
  Name name_call(std::string_view call, const Subject& subject);
  void retire(uint64_t operation) { operations_.erase(operation); }

 private:
  Name count(Name name, std::string_view call);

  std::unordered_map<const Site*, uint64_t> site_hashes_;
  std::unordered_map<uint64_t, uint64_t> counts_;
  // One name for each of the operation's targets.
  std::unordered_map<uint64_t, std::unordered_map<Pe, Name>> operations_;
};

// Each gives the text of a rule that repeats one hold, or one hit of `rule`, on just the named operation.
std::string pin(const Name& name, const Fate::Hold& hold);
std::string pin(const Name& name, const Rule& rule, const Fate& fate, uint32_t attempts);

}  // namespace gnisim::faults
