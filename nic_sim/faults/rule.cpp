#include "nic_sim/faults/rule.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <sstream>

#include "nic_sim/model/topology.hpp"

namespace gnisim::faults {
namespace {

using enum Rule::Action;

constexpr std::array<std::string_view, 2> unit_names = {"fma", "bte"};
constexpr std::array<std::string_view, 2> loss_names = {"request", "response"};
constexpr std::array<std::string_view, 2> moment_names = {"post", "wake"};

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

std::string write_operations(const Rule& rule) {
  if (rule.traffic == Rule::default_traffic) return "";
  std::string names;
  for (size_t index = 0; index < traffic_names.size(); ++index) {
    if ((rule.traffic >> index & 1U) != 0)
      names.append(names.empty() ? "" : ",").append(traffic_names.at(index));
  }
  return names;
}

void read_nth(Rule& rule, std::string_view value) {
  rule.nth = parse_numbers(value);
  if (rule.nth.lowest() == 0) throw BadInput("operations are counted from 1");
}

void read_status(Rule& rule, std::string_view value) {
  if (value.empty()) throw BadInput("it needs a name, such as AT_MDD_INV");
  rule.status = value;
}

void read_attempts(Rule& rule, std::string_view value) {
  rule.attempts = lower_case(value) == "all" ? unlimited : parse_positive(value);
}

std::string write_attempts(const Rule& rule) {
  if (rule.attempts == rule.default_attempts()) return "";
  return rule.attempts == unlimited ? "all" : std::to_string(rule.attempts);
}

std::string format_count(uint64_t count) { return std::to_string(count); }
Place parse_place(std::string_view text) { return Place(text); }
std::string format_place(const Place& place) { return place.text(); }
NumberSet parse_counts(std::string_view text) { return parse_numbers(text); }
Unit parse_unit(std::string_view text) { return static_cast<Unit>(parse_choice(text, unit_names, "engine")); }
std::string format_unit(Unit unit) { return std::string(unit_names.at(raw(unit))); }
Part parse_part(std::string_view text) { return static_cast<Part>(parse_choice(text, part_names, "part")); }
std::string format_part(Part part) { return std::string(part_names.at(raw(part))); }
bool parse_loss(std::string_view text) { return parse_choice(text, loss_names, "packet") != 0; }
std::string format_loss(bool of_response) { return std::string(loss_names.at(of_response ? 1 : 0)); }

bool parse_moment(std::string_view text) { return parse_choice(text, moment_names, "moment") != 0; }
std::string format_moment(bool is_on_wake) { return std::string(moment_names.at(is_on_wake ? 1 : 0)); }

// How a key's value gets into a rule, and out of it.
struct Codec {
  void (*read)(Rule&, std::string_view);
  // Gives no text where the rule has the default, and the key is then left out.
  std::string (*write)(const Rule&);
};

// The codec of a key that stands for just one field, which may be a std::optional.
template <auto Field, auto Parse, auto Format>
constexpr Codec field_codec = {[](Rule& rule, std::string_view value) { rule.*Field = Parse(value); },
                               [](const Rule& rule) -> std::string {
                                 static const Rule defaults{};
                                 if (rule.*Field == defaults.*Field) return "";
                                 return Format(*std::optional(rule.*Field));
                               }};

constexpr Codec either_node = field_codec<&Rule::node, parse_counts, format_numbers>;
constexpr Codec dying_nodes = field_codec<&Rule::dying_nodes, parse_counts, format_numbers>;
// For crash, node= names who dies.
constexpr Codec node_codec = {
    [](Rule& rule, std::string_view value) {
      (rule.action == crash ? dying_nodes : either_node).read(rule, value);
    },
    [](const Rule& rule) { return (rule.action == crash ? dying_nodes : either_node).write(rule); }};

// A set of actions.
using Actions = uint32_t;
template <class... Each>
constexpr Actions only(Each... actions) {
  return ((1U << raw(actions)) | ...);
}

struct Key {
  bool is_for(Rule::Action action) const { return only_for == 0 || (only_for & only(action)) != 0; }

  std::string_view name;
  Codec codec;
  // Empty for a key that all actions take.
  Actions only_for = 0;
  bool is_for_traffic = false;
};

// Keys are read and written in this order. It matters for on=, which rules some keys out, and for code=,
// which needs the rule's call.
constexpr auto keys = std::to_array<Key>({
    {"on", field_codec<&Rule::is_on_wake, parse_moment, format_moment>, only(pause)},
    {"from", field_codec<&Rule::from, parse_counts, format_numbers>},
    {"to", field_codec<&Rule::to, parse_counts, format_numbers>},
    {"node", node_codec},
    {"from-node", field_codec<&Rule::from_node, parse_counts, format_numbers>},
    {"to-node", field_codec<&Rule::to_node, parse_counts, format_numbers>},
    {"op", {read_operations, write_operations}, {}, true},
    {"engine", field_codec<&Rule::unit, parse_unit, format_unit>, {}, true},
    {"size", field_codec<&Rule::size, parse_sizes, format_sizes>},
    {"at", field_codec<&Rule::place, parse_place, format_place>},
    {"nth", {read_nth, field_codec<&Rule::nth, parse_counts, format_numbers>.write}},
    {"every", field_codec<&Rule::every, parse_positive, format_count>},
    {"p", field_codec<&Rule::probability, parse_probability, format_real>},
    {"after", field_codec<&Rule::after, parse_duration, format_duration>},
    {"for", field_codec<&Rule::lasts, parse_duration, format_duration>},
    {"attempts", {read_attempts, write_attempts}, {}, true},
    {"expect", field_codec<&Rule::expected_hits, parse_counts, format_numbers>},
    {"pe", field_codec<&Rule::dying_pes, parse_counts, format_numbers>, only(crash)},
    {"jitter", field_codec<&Rule::jitter, parse_duration, format_duration>, only(delay, crash)},
    {"holds", field_codec<&Rule::part, parse_part, format_part>, only(delay)},
    {"bit", field_codec<&Rule::bit, parse_count, format_count>, only(corrupt)},
    {"status", {read_status, [](const Rule& rule) { return rule.status; }}, only(error)},
    {"lost", field_codec<&Rule::loses_response, parse_loss, format_loss>, only(drop)},
    {"call", field_codec<&Rule::calls, parse_calls, format_calls>, only(refuse)},
    {"code",
     {[](Rule& rule, std::string_view value) { rule.code = parse_code(rule.calls, value); },
      [](const Rule& rule) { return std::string(rule.code); }},
     only(refuse)},
});

const Rule::ActionInfo& info_of(Rule::Action action) {
  for (const Rule::ActionInfo& info : Rule::actions) {
    if (info.action == action) return info;
  }
  throw std::logic_error("an action has no row in Rule::actions");
}

// The index of the row of `table` whose name is `word`.
template <class Row, size_t Rows>
size_t parse_row(std::string_view word, const std::array<Row, Rows>& table, std::string_view what) {
  std::array<std::string_view, Rows> names;
  std::transform(table.begin(), table.end(), names.begin(), [](const Row& row) { return row.name; });
  return parse_choice(word, names, what);
}

size_t parse_key(std::string_view word) { return parse_row(word, keys, "key"); }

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
  const Rule::ActionInfo& info =
      Rule::actions.at(parse_row(clause.substr(0, blank), Rule::actions, "action"));
  rule.action = info.action;
  const std::string name(info.name);
  if (info.value == Rule::Value::time) {
    if (value.empty()) throw BadInput(name + " needs a time, as in '" + name + " 5ms'");
    rule.time = parse_duration(value);
  } else if (info.value == Rule::Value::rate) {
    if (value.empty()) throw BadInput(name + " needs a rate, as in '" + name + " 100MB/s'");
    rule.bytes_per_second = parse_rate(value);
  } else if (!value.empty()) {
    throw BadInput(in_quotes(value) + " is not KEY=VALUE, and this action takes no value");
  }
}

std::string name_takers(const Key& key) {
  std::string names;
  for (const Rule::ActionInfo& info : Rule::actions) {
    if (key.is_for(info.action)) names.append(names.empty() ? "" : " or ").append(info.name);
  }
  return names;
}

void check_crash(const Rule& rule) {
  if (rule.dying_pes.has_value() == rule.dying_nodes.has_value())
    throw BadInput("crash needs just one of node= and pe=, as in 'crash node=1 after=2s'");
  if (rule.is_timed_crash() && rule.lasts)
    throw BadInput("for: a crash is for good; to keep a PE away for a while, use pause or partition");
  if (rule.is_timed_crash() && rule.attempts != 1)
    throw BadInput("attempts: a crash at a time has no operation to try; give op= or leave it out");
  if (!rule.is_timed_crash() && rule.jitter != Duration{})
    throw BadInput("jitter: only a crash at a time takes it; p= picks an operation by the seed");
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
      if (!key.is_for(rule.action)) throw BadInput("only the action " + name_takers(key) + " takes it");
      if (key.is_for_traffic && rule.action == refuse)
        throw BadInput("refuse does not take it; call= says what is refused");
      if (rule.is_on_wake && (key.is_for_traffic || key.name.starts_with("to") || key.name == "size"))
        throw BadInput("on=wake does not take it; from= and at= say which waits are meant");
      key.codec.read(rule, given.second);
    });
  }
  if (!values.contains(parse_key("attempts"))) rule.attempts = rule.default_attempts();
  if (rule.action == crash) check_crash(rule);
}

// Writes the keys of the rule's own action, or else those that all actions share.
std::string write_keys(const Rule& rule, bool are_own) {
  std::string text;
  for (const Key& key : keys) {
    if (!key.is_for(rule.action) || (key.only_for != 0) != are_own ||
        (key.is_for_traffic && !rule.is_for_traffic()))
      continue;
    if (const std::string value = key.codec.write(rule); !value.empty())
      text.append(" ").append(key.name).append("=").append(value);
  }
  return text;
}

}  // namespace

const Rule::ActionInfo& Rule::action_info() const { return info_of(action); }

bool Rule::is_timed_crash() const {
  return action == crash && (traffic == default_traffic || traffic == 0) && !unit && !place &&
         !is_selective() && from.is_all() && to.is_all() && from_node.is_all() && to_node.is_all() &&
         size.is_all();
}

uint64_t Rule::default_attempts() const {
  return action_info().kind == Kind::state || probability ? unlimited : 1;
}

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
  if (!rule.is_for_traffic()) rule.traffic = 0;
  return rule;
}

void check_rule(const Rule& rule, Chip chip, uint32_t pes) {
  within("rule " + in_quotes(rule.text), [&] {
    if (!rule.status.empty())
      parse_choice(rule.status, status_names(chip), std::string(name_of(chip)) + " status");
    for (const auto& [key, set] :
         {std::pair{"from", rule.from}, {"to", rule.to}, {"pe", rule.dying_pes.value_or(NumberSet())}}) {
      if (pes != 0 && set.lowest() >= pes) {
        throw BadInput(std::string(key) + " names PE " + std::to_string(set.lowest()) +
                       ", but the job has only PEs 0 to " + std::to_string(pes - 1));
      }
    }
  });
}

void check_nodes(const Rule& rule, std::span<const NicAddress> node_of_pe) {
  std::vector<uint64_t> all;
  for (const NicAddress node : node_of_pe) all.push_back(raw(node));
  for (const NumberSet& nodes : {rule.dying_nodes.value_or(rule.node), rule.from_node, rule.to_node}) {
    const NumberSet meant = addresses_of(nodes, node_of_pe);
    if (std::none_of(all.begin(), all.end(), [&](uint64_t node) { return meant.contains(node); }))
      throw BadInput("rule " + in_quotes(rule.text) + ": the job has no node " + format_numbers(nodes) +
                     "; its nodes are " + format_numbers(NumberSet::of(all)) + ", and -N places its PEs");
  }
}

NumberSet addresses_of(const NumberSet& nodes, std::span<const NicAddress> node_of_pe) {
  const auto is_low = [](NicAddress node) { return raw(node) < first_node; };
  if (nodes.is_all() || nodes.lowest() >= first_node ||
      std::any_of(node_of_pe.begin(), node_of_pe.end(), is_low))
    return nodes;
  std::vector<NicAddress> in_order(node_of_pe.begin(), node_of_pe.end());
  in_order.erase(std::unique(in_order.begin(), in_order.end()), in_order.end());
  std::vector<uint64_t> addresses;
  for (size_t index = 0; index < in_order.size(); ++index) {
    if (nodes.contains(index)) addresses.push_back(raw(in_order[index]));
  }
  return addresses.empty() ? NumberSet::of(nic_addresses_max) : NumberSet::of(std::move(addresses));
}

std::string format_effect(const Rule& rule) {
  const Rule::ActionInfo& info = rule.action_info();
  std::string text(info.name);
  if (info.value == Rule::Value::time) text += ' ' + format_duration(rule.time);
  if (info.value == Rule::Value::rate) text += ' ' + format_exact_rate(rule.bytes_per_second);
  return text + write_keys(rule, true);
}

std::string format_selection(const Rule& rule) { return write_keys(rule, false); }

std::string format_rule(const Rule& rule) { return format_effect(rule) + format_selection(rule); }

}  // namespace gnisim::faults
