#include "tools/gnisim/explore/shrink.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace gnisim::command {
namespace {

bool is_delay(const faults::Rule& rule) { return rule.action == faults::Rule::Action::delay; }

Rules with_holds(Rules rules, const auto& change) {
  for (faults::Rule& rule : rules) {
    if (is_delay(rule)) rule.time = faults::rounded_time(change(rule.time));
  }
  return rules;
}

}  // namespace

Rules shrink(Rules rules, const Fails& fails, Clock::time_point deadline) {
  const auto may_go_on = [=] { return Clock::now() < deadline; };
  for (size_t parts = 2; rules.size() > 1 && may_go_on();) {
    const auto bound = [&](size_t part) {
      return rules.begin() + static_cast<ptrdiff_t>(rules.size() * part / parts);
    };
    std::optional<Rules> smaller;
    size_t next_parts = 2;
    for (size_t part = 0; !smaller && part < parts && may_go_on(); ++part) {
      if (Rules alone(bound(part), bound(part + 1)); fails(alone)) smaller = std::move(alone);
    }
    // With two parts, leaving one out is the same as trying the other alone, which has been done.
    for (size_t part = 0; !smaller && parts > 2 && part < parts && may_go_on(); ++part) {
      Rules rest(rules.begin(), bound(part));
      rest.insert(rest.end(), bound(part + 1), rules.end());
      if (fails(rest)) std::tie(smaller, next_parts) = std::pair(std::move(rest), parts - 1);
    }
    if (!smaller && parts >= rules.size()) break;
    if (smaller) rules = std::move(*smaller);
    parts = std::min(smaller ? next_parts : 2 * parts, std::max<size_t>(rules.size(), 2));
  }
  return rules;
}

Words format_rules(const Rules& rules) {
  Words texts(rules.size());
  std::transform(rules.begin(), rules.end(), texts.begin(), faults::format_rule);
  return texts;
}

Duration hold_of(const faults::Rule& rule) { return is_delay(rule) ? rule.time : Duration{}; }

Rules with_holds_from(Rules rules, Duration least) {
  std::erase_if(rules, [=](const faults::Rule& rule) { return is_delay(rule) && rule.time < least; });
  return rules;
}

Rules with_holds_times(Rules rules, double factor) {
  return with_holds(std::move(rules), [=](Duration hold) { return hold * factor; });
}

Rules with_holds_at_least(Rules rules, Duration least) {
  return with_holds(std::move(rules), [=](Duration hold) { return std::max(hold, least); });
}

Rules for_all_pes(Rules rules) {
  for (faults::Rule& rule : rules) rule.from = rule.to = faults::NumberSet();
  return rules;
}

Rules with_late_starts(Rules rules, Duration lateness) {
  std::set<uint64_t> pes;
  for (const faults::Rule& rule : rules) {
    if (!rule.from.is_all()) pes.insert(rule.from.lowest());
  }
  for (const uint64_t pe : pes) {
    rules.push_back({.action = faults::Rule::Action::delay,
                     .time = faults::rounded_time(lateness),
                     .from = faults::NumberSet::of(pe),
                     .nth = faults::NumberSet::of(1)});
  }
  return rules;
}

}  // namespace gnisim::command
