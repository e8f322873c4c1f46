#include "nic_sim/faults/disturbances.hpp"

#include <optional>

namespace gnisim::faults {
namespace {

constexpr size_t hits_max = 1'000'000;

std::optional<Place> place_of_site(const Site* site) try {
  if (site == nullptr || site->chain.empty()) return std::nullopt;
  return Place(site->chain);
} catch (const BadInput&) {
  // Debug information may name a file that no rule can spell, and that must not end the daemon.
  return std::nullopt;
}

// Keeps the rule's effect, and has it select all that share the name but for its number.
Rule aimed_at(const Name& name, Rule rule) {
  rule.from = NumberSet::of(raw(name.from));
  rule.to = name.to != no_pe ? NumberSet::of(raw(name.to)) : NumberSet();
  if (name.traffic) rule.traffic = mask_of(*name.traffic);
  rule.place = place_of_site(name.site);
  rule.nth = rule.size = rule.node = rule.from_node = rule.to_node = NumberSet();
  rule.unit.reset();
  rule.after = {};
  rule.lasts.reset();
  rule.every = 1;
  rule.probability.reset();
  rule.expected_hits.reset();
  return rule;
}

}  // namespace

void Disturbances::add(const Name& name, RuleId cause, const Rule& effect) {
  if (kind_of_hit_.size() == hits_max) return;
  kind_of_hit_[{name.hash, cause, name.number}] =
      kinds_.try_emplace(format_rule(aimed_at(name, effect)), kinds_.size()).first->second;
}

std::vector<std::string> Disturbances::rules() const {
  std::vector<std::vector<uint64_t>> numbers(kinds_.size());
  for (const auto& [hit, kind] : kind_of_hit_) numbers[kind].push_back(std::get<2>(hit));
  std::vector<std::string> texts(kinds_.size());
  for (const auto& [text, kind] : kinds_) {
    if (!numbers[kind].empty())
      texts[kind] = text + " nth=" + format_numbers(NumberSet::of(std::move(numbers[kind])));
  }
  std::erase(texts, "");
  return texts;
}

Rule effect_of(const Fate::Hold& hold) {
  return {.action = Rule::Action::delay, .time = rounded_time(hold.time), .part = hold.part};
}

Rule effect_of(Rule rule, const Fate& fate, uint32_t attempts) {
  if (rule.action == Rule::Action::corrupt) rule.bit = fate.flipped_bit.value_or(0);
  rule.attempts = attempts;
  return rule;
}

}  // namespace gnisim::faults
