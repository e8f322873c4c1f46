#include "nic_sim/faults/naming.hpp"

#include "nic_sim/model/dice.hpp"

namespace gnisim::faults {
namespace {

std::optional<Place> place_of_site(const Site* site) try {
  if (site == nullptr || site->chain.empty()) return std::nullopt;
  return Place(site->chain);
} catch (const BadInput&) {
  // Debug information may name a file that no rule can spell, and that must not end the daemon.
  return std::nullopt;
}

// Keeps the rule's effect, and replaces its selection with one that picks just the named operation.
Rule aimed_at(const Name& name, Rule rule) {
  rule.from = NumberSet::of(raw(name.from));
  rule.to = name.to != no_pe ? NumberSet::of(raw(name.to)) : NumberSet();
  if (name.traffic) rule.traffic = mask_of(*name.traffic);
  rule.place = place_of_site(name.site);
  rule.nth = NumberSet::of(name.number);
  rule.unit.reset();
  rule.size = NumberSet();
  rule.after = {};
  rule.lasts.reset();
  rule.every = 1;
  rule.probability.reset();
  rule.expected_hits.reset();
  return rule;
}

}  // namespace

std::string Name::keys() const { return format_selection(aimed_at(*this, {})); }

Name Naming::count(Name name, std::string_view call) {
  if (name.site != nullptr) {
    const auto [known, is_new] = site_hashes_.try_emplace(name.site);
    if (is_new) known->second = Dice(0).about(name.site->chain).bits();
    name.site_hash = known->second;
  }
  name.hash = Dice(name.site_hash)
                  .about(raw(name.from))
                  .about(raw(name.to))
                  .about(raw(name.traffic.value_or(Traffic{})))
                  .about(call)
                  .bits();
  name.number = ++counts_[name.hash];
  return name;
}

Name Naming::name(const Subject& subject) {
  const Name fresh{subject.from, subject.to, subject.traffic, subject.site};
  if (subject.operation == 0) return count(fresh, "");
  const auto [known, is_new] = operations_[subject.operation].try_emplace(subject.to);
  if (is_new) known->second = count(fresh, "");
  return known->second;
}

Name Naming::name_call(std::string_view call, const Subject& subject) {
  return count({subject.from, subject.to, {}, subject.site}, call);
}

std::string pin(const Name& name, const Fate::Hold& hold) {
  return format_rule(
      aimed_at(name, {.action = Rule::Action::delay, .time = rounded_time(hold.time), .part = hold.part}));
}

std::string pin(const Name& name, const Rule& rule, const Fate& fate, uint32_t attempts) {
  Rule pinned = aimed_at(name, rule);
  if (rule.action == Rule::Action::corrupt) pinned.bit = fate.flipped_bit.value_or(0);
  pinned.attempts = attempts;
  return format_rule(pinned);
}

}  // namespace gnisim::faults
