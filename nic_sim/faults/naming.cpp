#include "nic_sim/faults/naming.hpp"

#include "nic_sim/model/dice.hpp"

namespace gnisim::faults {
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

Naming::Named& Naming::name(const Subject& subject) {
  const Name fresh{subject.from, subject.to, subject.traffic, subject.site};
  if (subject.operation == 0) return single_ = {count(fresh, "")};
  const auto [known, is_new] = operations_[subject.operation].try_emplace(subject.to);
  if (is_new) known->second = {count(fresh, "")};
  return known->second;
}

Name Naming::name_call(std::string_view call, const Subject& subject) {
  return count({subject.from, subject.to, {}, subject.site}, call);
}

}  // namespace gnisim::faults
