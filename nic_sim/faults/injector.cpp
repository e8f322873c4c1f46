#include "nic_sim/faults/injector.hpp"

#include <algorithm>

namespace gnisim::faults {
namespace {

bool matches(const Rule& rule, const Subject& subject) {
  return (rule.traffic & mask_of(subject.traffic)) != 0 && rule.from.contains(raw(subject.from)) &&
         rule.to.contains(raw(subject.to)) && rule.unit.value_or(subject.unit) == subject.unit &&
         rule.size.contains(subject.bytes);
}

}  // namespace

Injector::Injector(Chip chip, Rules rules) : chip_(chip) {
  for (auto& rule : rules) rules_.push_back({std::move(rule), {}, {}});
}

TrafficMask Injector::armed_traffic(Pe from) const {
  TrafficMask traffic = 0;
  for (const Counted& counted : rules_) {
    if (counted.armed->rule.from.contains(raw(from))) traffic |= counted.armed->rule.traffic;
  }
  return traffic;
}

bool Injector::is_armed(Pe from, Pe to) const {
  return std::any_of(rules_.begin(), rules_.end(), [=](const Counted& counted) {
    return counted.armed->rule.from.contains(raw(from)) && counted.armed->rule.to.contains(raw(to));
  });
}

bool Injector::picks(Counted& counted, const Subject& subject) {
  if (const auto known = counted.picked.find(subject.operation); known != counted.picked.end())
    return known->second;
  const Rule& rule = counted.armed->rule;
  const uint64_t number = ++counted.matches[subject.from];
  const bool picked = rule.nth.contains(number) && number % rule.every == 0;
  if (picked) ++counted.armed->hits;
  if (subject.operation != 0) counted.picked[subject.operation] = picked;
  return picked;
}

Fate Injector::decide(const Subject& subject) {
  Fate fate;
  for (Counted& counted : rules_) {
    const Rule& rule = counted.armed->rule;
    // Only a library's first try at an operation is hit.
    if (subject.attempt != 0 || !matches(rule, subject) || !picks(counted, subject)) continue;
    if (rule.action == Rule::Action::delay) {
      fate.delay = std::min(fate.delay + rule.time, Duration::max() / 2);
    } else if (!fate.error) {
      fate.error = status_named(chip_, rule.status)
                       .value_or(status_for(chip_, Cause::misrouted, Stage::target_request));
    }
  }
  return fate;
}

void Injector::retire(uint64_t operation) {
  for (Counted& counted : rules_) counted.picked.erase(operation);
}

}  // namespace gnisim::faults
