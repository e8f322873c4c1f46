#include "nic_sim/faults/rule.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <sstream>

#include "nic_sim/faults/calls.hpp"

namespace gnisim::faults {
namespace {

using enum Rule::Action;

constexpr std::array<std::string_view, 2> unit_names = {"fma", "bte"};
constexpr std::array<std::string_view, 2> loss_names = {"request", "response"};

uint64_t parse_positive(std::string_view text) {
  const uint64_t count = parse_count(text);
  if (count == 0) throw BadInput("it must be at least 1");
  return count;
}

void read_operations(Rule& rule, std::string_view value) {
  rule.traffic = 0;
  for (const std::string_view name : split(value, ','))
    rule.traffic |= 1U << parse_choice(name, traffic_names, "operation");
}

void read_nth(Rule& rule, std::string_view value) {
  rule.nth = parse_numbers(value);
  if (rule.nth.lowest() == 0) throw BadInput("operations are counted from 1");
}

void read_status(Rule& rule, std::string_view value) {
  if (value.empty()) throw BadInput("it needs a name, such as AT_MDD_INV");
  rule.status = value;
}

struct Key {
  using Value = std::string_view;

  std::string_view name;
  void (*read)(Rule&, Value);
  std::optional<Rule::Action> only_for;
  bool is_for_traffic = false;
};

// In the order of reading: code= needs call=.
constexpr auto keys = std::to_array<Key>({
    {"from", [](Rule& rule, Key::Value value) { rule.from = parse_numbers(value); }},
    {"to", [](Rule& rule, Key::Value value) { rule.to = parse_numbers(value); }},
    {"op", read_operations, {}, true},
    {"engine",
     [](Rule& rule, Key::Value value) {
       rule.unit = static_cast<Unit>(parse_choice(value, unit_names, "engine"));
     },
     {},
     true},
    {"size", [](Rule& rule, Key::Value value) { rule.size = parse_sizes(value); }},
    {"nth", read_nth},
    {"every", [](Rule& rule, Key::Value value) { rule.every = parse_positive(value); }},
    {"p", [](Rule& rule, Key::Value value) { rule.probability = parse_probability(value); }},
    {"at", [](Rule& rule, Key::Value value) { rule.place = Place(value); }},
    {"after", [](Rule& rule, Key::Value value) { rule.after = parse_duration(value); }},
    {"for", [](Rule& rule, Key::Value value) { rule.lasts = parse_duration(value); }},
    {"attempts",
     [](Rule& rule,
        Key::Value value) { rule.attempts = lower_case(value) == "all" ? unlimited : parse_positive(value); },
     {},
     true},
    {"expect", [](Rule& rule, Key::Value value) { rule.expected_hits = parse_numbers(value); }},
    {"jitter", [](Rule& rule, Key::Value value) { rule.jitter = parse_duration(value); }, delay},
    {"holds",
     [](Rule& rule,
        Key::Value value) { rule.part = static_cast<Part>(parse_choice(value, part_names, "part")); },
     delay},
    {"bit", [](Rule& rule, Key::Value value) { rule.bit = parse_count(value); }, corrupt},
    {"status", read_status, error},
    {"lost",
     [](Rule& rule,
        Key::Value value) { rule.loses_response = parse_choice(value, loss_names, "packet") != 0; },
     drop},
    {"call", [](Rule& rule, Key::Value value) { rule.call = parse_call(value); }, refuse},
    {"code", [](Rule& rule, Key::Value value) { rule.code = parse_code(rule.call, value); }, refuse},
});

size_t parse_key(std::string_view word) {
  std::array<std::string_view, keys.size()> names;
  std::transform(keys.begin(), keys.end(), names.begin(), [](const Key& key) { return key.name; });
  return parse_choice(word, names, "key");
}

// Text that is copied from a document has no-break spaces, and dashes for hyphens.
std::string typed_plainly(std::string_view text) {
  std::string plain(text);
  for (const auto& [typeset, typed] :
       {std::pair<std::string_view, char>{"\u00a0", ' '}, {"\u202f", ' '}, {"\u2013", '-'}}) {
    for (size_t at = 0; (at = plain.find(typeset, at)) != std::string::npos;)
      plain.replace(at, typeset.size(), 1, typed);
  }
  return plain;
}

// Splits before each KEY=, so that a value may hold blanks, as in "delay 5 ms".
std::vector<std::string> clauses_of(std::string_view text) {
  std::vector<std::string> words;
  std::istringstream stream(typed_plainly(text));
  for (std::string word; stream >> word;) {
    if (word.starts_with('=') && !words.empty()) {
      words.back() += word;
    } else {
      words.push_back(word);
    }
  }
  std::vector<std::string> clauses;
  for (const std::string& word : words) {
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
  const std::string_view value = trimmed(clause.substr(blank));
  rule.action = static_cast<Rule::Action>(parse_choice(clause.substr(0, blank), action_names, "action"));
  const std::string name(action_names.at(raw(rule.action)));
  if (rule.action == delay || rule.action == stall) {
    if (value.empty()) throw BadInput(name + " needs a time, as in '" + name + " 5ms'");
    rule.time = parse_duration(value);
  } else if (rule.action == bandwidth) {
    if (value.empty()) throw BadInput("bandwidth needs a rate, as in 'bandwidth 100MB/s'");
    rule.bytes_per_second = parse_rate(value);
  } else if (!value.empty()) {
    throw BadInput(in_quotes(value) + " is not KEY=VALUE, and this action takes no value");
  }
}

void read_keys(Rule& rule, std::span<const std::string> clauses) {
  std::map<size_t, std::string_view> values;
  for (const std::string_view clause : clauses) {
    const size_t equals = clause.find('=');
    const size_t key = parse_key(clause.substr(0, equals));
    if (!values.emplace(key, trimmed(clause.substr(equals + 1))).second)
      throw BadInput(std::string(keys.at(key).name) + ": it is given twice; write one list, or two rules");
  }
  if (rule.action == refuse && !values.contains(parse_key("call")))
    throw BadInput("refuse needs a function, as in 'refuse call=GNI_MemRegister'");
  for (const auto& given : values) {
    const Key& key = keys.at(given.first);
    within(std::string(key.name), [&] {
      if (key.only_for.value_or(rule.action) != rule.action)
        throw BadInput("only the action " + std::string(action_names.at(raw(*key.only_for))) + " takes it");
      if (key.is_for_traffic && rule.action == refuse)
        throw BadInput("refuse does not take it; call= says what is refused");
      key.read(rule, given.second);
    });
  }
  // These three are states of the network, which no retry escapes.
  const bool is_lasting = rule.action == bandwidth || rule.action == stall || rule.action == partition;
  if (!values.contains(parse_key("attempts")) && (is_lasting || rule.probability)) rule.attempts = unlimited;
}

}  // namespace

Rule parse_rule(std::string_view text) {
  Rule rule;
  rule.text = trimmed(text);
  within("rule " + in_quotes(rule.text), [&] {
    const auto clauses = clauses_of(text);
    if (clauses.empty())
      throw BadInput("it is empty; write ACTION [VALUE] [KEY=VALUE ...], as in 'delay 5ms from=0'");
    read_action(rule, clauses.front());
    read_keys(rule, std::span(clauses).subspan(1));
  });
  if (rule.action == refuse) {
    rule.traffic = 0;
    if (rule.code == 0) rule.code = usual_code(rule.call);
  }
  return rule;
}

void check_rule(const Rule& rule, Chip chip, uint32_t pes) {
  within("rule " + in_quotes(rule.text), [&] {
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
