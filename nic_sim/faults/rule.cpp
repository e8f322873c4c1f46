#include "nic_sim/faults/rule.hpp"

#include <array>
#include <bitset>
#include <sstream>

namespace gnisim::faults {
namespace {

constexpr std::array<std::string_view, 2> action_names = {"delay", "error"};
constexpr std::array<std::string_view, 2> unit_names = {"fma", "bte"};

enum class Key : uint8_t { from, to, op, engine, size, nth, every, status };
constexpr std::array<std::string_view, 8> key_names = {"from", "to",  "op",    "engine",
                                                       "size", "nth", "every", "status"};

// Splits before each KEY=, so that a value may hold blanks, as in "delay 5 ms".
std::vector<std::string> clauses_of(std::string_view text) {
  std::vector<std::string> clauses;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    if (clauses.empty() || word.find('=') != std::string::npos) {
      clauses.push_back(word);
    } else {
      clauses.back() += ' ' + word;
    }
  }
  return clauses;
}

void read_action(Rule& rule, std::string_view clause) {
  const size_t blank = std::min(clause.find(' '), clause.size());
  const std::string_view value = clause.substr(std::min(blank + 1, clause.size()));
  rule.action = static_cast<Rule::Action>(parse_choice(clause.substr(0, blank), action_names, "action"));
  if (rule.action == Rule::Action::delay) {
    if (value.empty()) throw BadInput("delay needs a time, as in 'delay 5ms'");
    rule.time = parse_duration(value);
  } else if (!value.empty()) {
    throw BadInput(quoted(value) + " is not KEY=VALUE, and this action takes no value");
  }
}

void read_key(Rule& rule, Key key, std::string_view value) {
  switch (key) {
    case Key::from: rule.from = parse_numbers(value); break;
    case Key::to: rule.to = parse_numbers(value); break;
    case Key::op:
      rule.traffic = 0;
      for (const std::string_view name : split(value, ','))
        rule.traffic |= 1U << parse_choice(name, traffic_names, "operation");
      break;
    case Key::engine: rule.unit = static_cast<Unit>(parse_choice(value, unit_names, "engine")); break;
    case Key::size: rule.size = parse_numbers(value, parse_size); break;
    case Key::nth:
      rule.nth = parse_numbers(value);
      if (rule.nth.lowest() == 0) throw BadInput("operations are counted from 1");
      break;
    case Key::every:
      rule.every = parse_count(value);
      if (rule.every == 0) throw BadInput("it must be at least 1");
      break;
    case Key::status:
      if (rule.action != Rule::Action::error) throw BadInput("only the action error takes it");
      if (value.empty()) throw BadInput("it needs a name, such as AT_MDD_INV");
      rule.status = value;
      break;
  }
}

template <class Work>
void within(const std::string& context, Work work) {
  try {
    work();
  } catch (const BadInput& error) {
    throw BadInput(context + ": " + error.what());
  }
}

}  // namespace

Rule parse_rule(std::string_view text) {
  Rule rule;
  rule.text = text;
  within("rule " + quoted(text), [&] {
    const auto clauses = clauses_of(text);
    if (clauses.empty())
      throw BadInput("it is empty; write ACTION [VALUE] [KEY=VALUE ...], as in 'delay 5ms from=0'");
    read_action(rule, clauses.front());
    std::bitset<key_names.size()> seen;
    for (const std::string_view clause : std::span(clauses).subspan(1)) {
      const size_t equals = clause.find('=');
      const size_t key = parse_choice(clause.substr(0, equals), key_names, "key");
      within(std::string(key_names.at(key)), [&] {
        if (seen[key]) throw BadInput("it is given twice; write one list, or two rules");
        seen[key] = true;
        read_key(rule, static_cast<Key>(key), clause.substr(equals + 1));
      });
    }
  });
  return rule;
}

void check_rule(const Rule& rule, Chip chip, uint32_t pes) {
  within("rule " + quoted(rule.text), [&] {
    if (!rule.status.empty())
      parse_choice(rule.status, status_names(chip), std::string(name_of(chip)) + " status");
    for (const auto& [key, set] : {std::pair{"from", &rule.from}, std::pair{"to", &rule.to}}) {
      if (pes != 0 && set->lowest() >= pes) {
        throw BadInput(std::string(key) + " names PE " + std::to_string(set->lowest()) +
                       ", but the job has only PEs 0 to " + std::to_string(pes - 1));
      }
    }
  });
}

}  // namespace gnisim::faults
