// What the rules have done in one run, in all its jobs: their tallies, and for explore each single
// disturbance.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "nic_sim/daemon/notices.hpp"
#include "nic_sim/faults/disturbances.hpp"
#include "nic_sim/faults/injector.hpp"
#include "nic_sim/protocol/replies.hpp"

namespace gnisim::daemon {

class RunRules {
 public:
  struct Record {
    std::shared_ptr<faults::Tally> tally;
    // The rule was meant for this run, so the user hears if it never hits.
    bool is_own = false;
    // Where it has hit: the first few sites, and the latest. Each has its number, and a line for the user.
    std::vector<std::pair<uint32_t, std::string>> places;
  };

  RunRules(Notices& notices, Chip its_chip, uint64_t its_seed, bool is_seed_given)
      : chip(its_chip), seed(its_seed), notices_(notices), is_seed_given_(is_seed_given) {}

  void add(RuleId id, std::shared_ptr<const faults::Rule> rule, bool is_own);
  // They include the rules that have been removed.
  const std::map<RuleId, Record>& records() const { return records_; }
  const faults::Rule& rule(RuleId id) const { return *records_.at(id).tally->rule; }

  void note_hit(RuleId id, const faults::Subject& subject);
  // For a run that has failed or hangs: says which rules have hit, and where. It does so only once.
  void tell_of_hits();

  // Says the seed once, unless the user gave it.
  void tell_seed();
  bool has_told_seed() const { return has_told_seed_; }

  // Adds the expectations that were not met, the rules that hit nothing, and the disturbances.
  void judge(protocol::Judgement& judgement);

  const Chip chip;
  const uint64_t seed;
  // These are kept only for explore.
  faults::Disturbances of_chaos;
  faults::Disturbances of_rules;

 private:
  Notices& notices_;
  bool is_seed_given_;
  bool has_told_seed_ = false;
  bool has_told_of_hits_ = false;
  std::map<RuleId, Record> records_;
};

}  // namespace gnisim::daemon
