#include "nic_sim/faults/naming.hpp"

#include "nic_sim/faults/calls.hpp"
#include "nic_sim/model/dice.hpp"

namespace gnisim::faults {

std::string Name::keys() const {
  std::string text = " from=" + std::to_string(raw(from));
  if (to != no_pe) text += " to=" + std::to_string(raw(to));
  if (traffic) text += " op=" + std::string(traffic_names.at(raw(*traffic)));
  if (site != nullptr && !site->chain.empty()) text += " at=" + site->chain;
  return text + " nth=" + std::to_string(number);
}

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
  const std::string part = hold.part ? " holds=" + std::string(part_names.at(raw(*hold.part))) : "";
  return "delay " + format_time(hold.time) + part + name.keys();
}

std::string pin(const Name& name, const Rule& rule, const Fate& fate, uint32_t attempts) {
  std::string text(action_names.at(raw(rule.action)));
  if (!rule.status.empty()) text += " status=" + rule.status;
  if (rule.loses_response) text += " lost=response";
  if (rule.action == Rule::Action::corrupt) text += " bit=" + std::to_string(fate.flipped_bit.value_or(0));
  if (!rule.call.empty())
    text += " call=" + rule.call + " code=" + std::string(name_of_code(rule.call, rule.code));
  text += name.keys();
  // Last, so that a later try's rule can take this one's place.
  return attempts > 1 || rule.action == Rule::Action::partition
             ? text + " attempts=" + std::to_string(attempts)
             : text;
}

}  // namespace gnisim::faults
