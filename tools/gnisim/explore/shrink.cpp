#include "tools/gnisim/explore/shrink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "nic_sim/faults/rule.hpp"
#include "nic_sim/faults/values.hpp"

namespace gnisim::command {
namespace {

constexpr std::string_view delay = "delay ";

size_t end_of_time(const std::string& rule) { return rule.find(' ', delay.size()); }

Words with_holds(Words rules, const auto& change) {
  for (std::string& rule : rules) {
    if (rule.starts_with(delay))
      rule.replace(delay.size(), end_of_time(rule) - delay.size(),
                   faults::format_time(change(hold_of(rule))));
  }
  return rules;
}

}  // namespace

Words shrink(Words rules, const Fails& fails, Clock::time_point deadline) {
  const auto may_go_on = [=] { return Clock::now() < deadline; };
  for (size_t parts = 2; rules.size() > 1 && may_go_on();) {
    const auto bound = [&](size_t part) {
      return rules.begin() + static_cast<ptrdiff_t>(rules.size() * part / parts);
    };
    std::optional<Words> smaller;
    size_t next_parts = 2;
    for (size_t part = 0; !smaller && part < parts && may_go_on(); ++part) {
      if (Words alone(bound(part), bound(part + 1)); fails(alone)) smaller = std::move(alone);
    }
    // With two parts, each is the other's rest.
    for (size_t part = 0; !smaller && parts > 2 && part < parts && may_go_on(); ++part) {
      Words rest(rules.begin(), bound(part));
      rest.insert(rest.end(), bound(part + 1), rules.end());
      if (fails(rest)) std::tie(smaller, next_parts) = std::pair(std::move(rest), parts - 1);
    }
    if (!smaller && parts >= rules.size()) break;
    if (smaller) rules = std::move(*smaller);
    parts = std::min(smaller ? next_parts : 2 * parts, std::max<size_t>(rules.size(), 2));
  }
  return rules;
}

Duration hold_of(const std::string& rule) {
  return rule.starts_with(delay)
             ? faults::parse_duration(rule.substr(delay.size(), end_of_time(rule) - delay.size()))
             : Duration{};
}

Words with_holds_from(const Words& rules, Duration least) {
  Words kept;
  std::copy_if(rules.begin(), rules.end(), std::back_inserter(kept),
               [=](const std::string& rule) { return !rule.starts_with(delay) || hold_of(rule) >= least; });
  return kept;
}

Words without_key(Words rules, const std::string& key) {
  for (std::string& rule : rules) {
    if (const size_t at = rule.find(' ' + key + '='); at != std::string::npos)
      rule.erase(at, rule.find(' ', at + 1) - at);
  }
  return rules;
}

Words with_holds_times(Words rules, double factor) {
  return with_holds(std::move(rules), [=](Duration hold) { return hold * factor; });
}

Words with_holds_at_least(Words rules, Duration least) {
  return with_holds(std::move(rules), [=](Duration hold) { return std::max(hold, least); });
}

Words with_late_starts(Words rules, Duration lateness) {
  std::set<uint64_t> pes;
  for (const std::string& rule : rules) {
    if (const auto from = faults::parse_rule(rule).from; !from.is_all()) pes.insert(from.lowest());
  }
  for (const uint64_t pe : pes)
    rules.push_back(fmt::format("{}{} from={} nth=1", delay, faults::format_time(lateness), pe));
  return rules;
}

}  // namespace gnisim::command
