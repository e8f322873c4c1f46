// Keeps what chaos or the rules have done to a run, as rules that would do just that.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "nic_sim/faults/naming.hpp"

namespace gnisim::faults {

class Disturbances {
 public:
  // `effect` is what `cause` has done to the named operation, call or wake. It takes the place of what that
  // cause has done to it before.
  void add(const Name& name, RuleId cause, const Rule& effect);
  // Those that differ only in their numbers make one rule. The rules are in the order of their first hits.
  std::vector<std::string> rules() const;

 private:
  // The rules' texts without nth=, each with its index.
  std::map<std::string, size_t> kinds_;
  // By the name's hash, the cause, and the name's number.
  std::map<std::tuple<uint64_t, RuleId, uint64_t>, size_t> kind_of_hit_;
};

// The effect of one hold, and of one hit of `rule` that is no hold.
Rule effect_of(const Fate::Hold& hold);
Rule effect_of(Rule rule, const Fate& fate, uint32_t attempts);

}  // namespace gnisim::faults
