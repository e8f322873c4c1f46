#include "nic_sim/daemon/links/shared_rules.hpp"

#include <algorithm>

namespace gnisim::daemon {

std::vector<int64_t> SharedRules::share(const protocol::ShareRules& request) const {
  std::vector<int64_t> times;
  times.reserve(request.rules.size());
  for (const RuleId id : request.rules) times.push_back(rules_.share(id, request.bytes).count());
  return times;
}

faults::Fate SharedRules::decide(Process& process, const faults::Subject& subject) {
  faults::Fate fate = rules_.decide(process, subject);
  if (!fate.crashes.empty()) hosts_.tell_others(protocol::ShareRules{fate.crashes});
  for (const Holds::Hold& hold : fate.holds) {
    // Only the hit that begins a pause is held for all of it.
    if (is_of(hold, faults::Rule::Action::stall) && hold.time == rules_.run().rule(hold.rule).time)
      hosts_.tell_others(protocol::ShareRules{{hold.rule}});
  }
  return fate;
}

void SharedRules::attend(Transfer& transfer) {
  if (hosts_.is_head()) return;
  protocol::ShareRules request{{}, transfer.bytes_carried()};
  for (const Holds::Hold& hold : transfer.fate.holds) {
    if (is_of(hold, faults::Rule::Action::bandwidth)) request.rules.push_back(hold.rule);
  }
  if (request.rules.empty()) return;
  transfer.bar(Transfer::Gate::rate);
  hosts_.ask(head_host, request, [this, &transfer](Reply reply) {
    // Without an answer, the times that this host has worked out for itself stand.
    const auto times = result_of<protocol::ShareRules>(reply).value_or(std::vector<int64_t>());
    auto time = times.begin();
    for (Holds::Hold& hold : transfer.fate.holds) {
      if (!is_of(hold, faults::Rule::Action::bandwidth) || time == times.end()) continue;
      hold.time = faults::sum(scheduler_.traffic().loop.now() - transfer.posted,
                              std::clamp(Duration(*time++), {}, faults::time_max));
    }
    scheduler_.unbar(transfer, Transfer::Gate::rate);
  });
}

}  // namespace gnisim::daemon
