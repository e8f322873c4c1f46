// Decides the fate of a job's transactions and calls. A fate depends only on the seed, the rules and the
// initiator's own sequence of operations, never on the order in which PEs reach the daemon. Times count from
// the job's start, on the program's clock.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>

#include "nic_sim/faults/fate.hpp"
#include "nic_sim/model/dice.hpp"

namespace gnisim::faults {

// What one rule has done in one run.
struct Tally {
  RuleId id{};
  std::shared_ptr<const Rule> rule;
  // Operations that fitted its keys, and the tries that it hit.
  uint64_t matches = 0;
  uint64_t hits = 0;
};

// What the rules can hit of one PE's operations, and so what the daemon must see.
struct Coverage {
  struct Hits {
    TrafficMask traffic = 0;
    // By PE.
    std::vector<bool> targets;
    std::vector<std::string_view> calls;
  };

  // Of the rules that can still hit, and of those among them whose windows are open.
  Hits all;
  Hits open;
  // When the first of the other windows opens.
  std::optional<Duration> next_opening;
  // For at=, and so that a job which fails can be told where its rules have hit.
  bool needs_stacks = false;
  // A rule may kill or pause the PE at a post, or pause it when it wakes.
  bool awaits_fates = false;
  bool has_wakes = false;
};

class Injector {
 public:
  Injector(Chip chip, uint64_t seed, std::vector<NicAddress> node_of_pe)
      : chip_(chip), dice_(seed), node_of_pe_(std::move(node_of_pe)) {}

  const std::vector<NicAddress>& node_of_pe() const { return node_of_pe_; }

  // The rule's window and counts begin `now`.
  void add(std::shared_ptr<Tally> tally, Duration now);
  void remove(RuleId id);
  bool has(RuleId id) const;
  bool empty() const { return rules_.empty(); }

  std::vector<RuleId> ids() const;

  Coverage coverage(Pe from, Duration now) const;
  // The first time after `now` at which a window opens or closes, or a pause ends.
  std::optional<Duration> next_change(Duration now) const;
  // PEs whose arming has changed through their own operations; no_pe stands for all.
  std::set<Pe> take_changes() { return std::exchange(changes_, {}); }

  Fate decide(const Subject& subject);
  // The rule that refuses the call, if one does.
  const Tally* refusal(std::string_view call, const Subject& subject);
  // The rules that pause a PE whose wait has ended.
  std::vector<const Tally*> pausers(const Subject& subject);
  // When the next crash at a time is due.
  std::optional<Duration> next_crash() const;
  // The rules of those that are due, each only once.
  std::vector<RuleId> take_due_crashes(Duration now);
  // For a crash that another host has brought on. False if it has come already.
  bool take_crash(RuleId id);
  // The PEs that a crash ends.
  std::vector<Pe> victims_of(const Rule& crash) const;
  // For a hit on another host: begins the pause of a stall, or gives the time that the bytes take at a shared
  // rate.
  Duration share(RuleId id, uint64_t bytes, Duration now);
  // No more transactions of the operation will come.
  void retire(Pe from, uint64_t operation);

 private:
  struct Standing {
    const Rule& rule() const { return *tally->rule; }

    std::shared_ptr<Tally> tally;
    // Tells rules that draw alike apart.
    uint64_t kind = 0;
    Dice dice{0};
    Duration opens{};
    Duration closes{};
    // The addresses that the rule's from-node=, to-node= and node= stand for.
    NumberSet from_node;
    NumberSet to_node;
    NumberSet node;
    // A crash comes only once.
    bool has_crashed = false;
    // Of the shared rate, or of the pause.
    std::optional<Duration> busy_until;
    std::unordered_map<Pe, uint64_t> counts;
    // Each PE's unfinished operations that it has picked.
    std::unordered_map<Pe, uint32_t> open_picks;
  };

  // One rule's view of one operation, which all the operation's transactions and tries share.
  struct Enrolment {
    uint64_t number = 0;
    bool is_picked = false;
    uint32_t tries_counted = 0;
  };

  struct Match {
    Standing& standing;
    Enrolment alone;
    Enrolment* shared = nullptr;

    Enrolment& enrolment() { return shared != nullptr ? *shared : alone; }
  };

  bool fits_ends(const Standing& standing, Pe from, Pe to, std::optional<NicAddress> to_node = {}) const;
  bool fits_call(const Standing& standing, const Subject& subject) const;
  bool fits_transaction(const Standing& standing, const Subject& subject) const;
  static bool is_spent(const Standing& standing, Pe from, Duration now);
  std::optional<Match> match(Standing& standing, const Subject& subject);
  // The dice of this try, if the rule hits it.
  static std::optional<Dice> draw(Match& match, Pe from, uint32_t attempt);
  static bool count_hit(Match& match, uint32_t attempt);
  void try_once(Match& match, const Subject& subject, uint32_t attempt, Fate& fate);
  static Duration take_turn(Standing& standing, uint64_t bytes, Duration now);
  bool hold_for_pause(Standing& standing, bool is_picked, Duration now, Fate& fate);
  void fail(const Rule& rule, Fate& fate) const;

  Chip chip_;
  Dice dice_;
  std::vector<NicAddress> node_of_pe_;
  std::vector<Standing> rules_;
  std::unordered_map<uint64_t, std::map<RuleId, Enrolment>> operations_;
  std::set<Pe> changes_;
};

}  // namespace gnisim::faults
