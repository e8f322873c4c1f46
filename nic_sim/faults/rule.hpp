// One line of the fault language: ACTION [VALUE] [KEY=VALUE ...]. The action and its own keys say what
// happens, and the other keys select the operations that it happens to. Text becomes a Rule once, in
// parse_rule. Code that makes or changes a rule sets its fields, and format_rule gives the text. Each action
// has one row in Rule::actions, and each key one row in the table of rule.cpp, which both reading and writing
// go by.
#pragma once

#include <array>
#include <optional>

#include "nic_sim/faults/calls.hpp"
#include "nic_sim/faults/place.hpp"
#include "nic_sim/model/status.hpp"
#include "nic_sim/model/transaction.hpp"

namespace gnisim::faults {

inline constexpr size_t rules_max = 10'000;

// What a delay holds back.
enum class Part : uint8_t {
  all,
  source,  // Everything, and the source buffer is read as late as the interface allows.
  remote,  // Everything but the local event.
  head,    // All packets but the last.
  middle,  // All but the first and the last.
  tail,    // All but the first.
  event,   // The remote event and the completion.
  completion,
};
inline constexpr std::array<std::string_view, 8> part_names = {"all",    "source", "remote", "head",
                                                               "middle", "tail",   "event",  "completion"};

struct Rule {
  // What follows an action's name: nothing, Rule::time, or Rule::bytes_per_second.
  enum class Value : uint8_t { none, time, rate };
  // An event hits an operation's first try. A state of the network lasts, so no retry escapes it.
  enum class Kind : uint8_t { event, state };
  enum class Action : uint8_t;
  struct ActionInfo {
    Action action;
    std::string_view name;
    Value value;
    Kind kind;
    // These two make the action's line in --help, which shell completion reads too.
    std::string_view own_keys;
    std::string_view help;
  };

  // A new action gets an enumerator and a row here, and its effect in Injector::try_once. Its enumerator goes
  // last, because the random draws of a saved seed depend on these numbers.
  enum class Action : uint8_t {
    delay,
    bandwidth,
    error,
    drop,
    corrupt,
    stall,
    partition,
    overrun,
    refuse,
    kill,
    pause,
    crash
  };
  static constexpr auto actions = std::to_array<ActionInfo>({
      {Action::delay, "delay", Value::time, Kind::event, "[jitter=TIME]",
       "the transfer lands and completes that much later; holds=PART delays a part"},
      {Action::bandwidth, "bandwidth", Value::rate, Kind::state, "", "matching traffic shares that rate"},
      {Action::stall, "stall", Value::time, Kind::state, "", "matching traffic is held, then released"},
      {Action::error, "error", Value::none, Kind::event, "[status=NAME]", "it fails, and moves no data"},
      {Action::drop, "drop", Value::none, Kind::event, "[lost=response]",
       "it times out, which a retry can mend"},
      {Action::partition, "partition", Value::none, Kind::state, "", "it fails as unreachable"},
      {Action::corrupt, "corrupt", Value::none, Kind::event, "[bit=NUMBER]", "one bit of it flips, silently"},
      {Action::overrun, "overrun", Value::none, Kind::event, "", "the target's queue loses its event"},
      {Action::refuse, "refuse", Value::none, Kind::event, "call=NAMES [code=]",
       "those calls of uGNI, DMAPP, SHMEM or GASPI fail at once; * is any"},
      {Action::kill, "kill", Value::none, Kind::event, "", "the initiator gets SIGKILL"},
      {Action::pause, "pause", Value::time, Kind::event, "[on=wake]",
       "the initiator stands still before it; or, when simulated, a PE whose wait ends"},
      {Action::crash, "crash", Value::none, Kind::event, "node=N | pe=N",
       "that node or PE dies, at after= or at the first operation that is picked"},
  });

  // Without op=, a rule spares the traffic that the libraries make for themselves.
  static constexpr TrafficMask default_traffic = all_traffic & ~mask_of(Traffic::internal);

  bool operator==(const Rule&) const = default;
  const ActionInfo& action_info() const;
  // How many tries the rule hits if it has no attempts=.
  uint64_t default_attempts() const;
  // Whether its effect depends on the seed.
  bool is_random() const {
    return probability || jitter != Duration{} || (action == Action::corrupt && !bit);
  }
  // Whether it picks only some of the operations that fit it.
  bool is_selective() const { return !nth.is_all() || every != 1 || probability; }
  // A crash that selects no operations comes at a time.
  bool is_timed_crash() const;
  // The others are for calls, for the ends of waits, or for a time.
  bool is_for_traffic() const { return action != Action::refuse && !is_on_wake && !is_timed_crash(); }

  // The rule as the user wrote it, for messages. It does not follow changes to the other fields.
  std::string text;
  Action action{};
  Duration time{};
  Duration jitter{};
  std::optional<Part> part;
  std::optional<uint64_t> bit;
  double bytes_per_second = 0;
  // The name of one of the chip's statuses.
  std::string status;
  bool loses_response = false;
  bool is_on_wake = false;
  // What refuse refuses, and the name of the code that it gives, unless that is each call's usual one.
  Calls calls;
  std::string_view code;
  // What crash ends. It has one of the two.
  std::optional<NumberSet> dying_pes;
  std::optional<NumberSet> dying_nodes;

  NumberSet from;
  NumberSet to;
  NumberSet from_node;
  NumberSet to_node;
  // Of either end.
  NumberSet node;
  TrafficMask traffic = default_traffic;
  std::optional<Unit> unit;
  NumberSet size;
  std::optional<Place> place;
  Duration after{};
  std::optional<Duration> lasts;

  NumberSet nth;
  uint64_t every = 1;
  std::optional<double> probability;
  uint64_t attempts = 1;
  std::optional<NumberSet> expected_hits;
};

// Both throw BadInput, which quotes the rule.
Rule parse_rule(std::string_view text);
// With `pes` of 0 the job's size is not known yet.
void check_rule(const Rule& rule, Chip chip, uint32_t pes);
// For a rule that is meant for just that job.
void check_nodes(const Rule& rule, std::span<const NicAddress> node_of_pe);
// The addresses that a rule's numbers of nodes stand for in a job. Numbers that start below its addresses,
// and below those of any usual job, count from its first node.
NumberSet addresses_of(const NumberSet& nodes, std::span<const NicAddress> node_of_pe);

// The text that parse_rule reads back as this rule. It is format_effect followed by format_selection.
std::string format_rule(const Rule& rule);
// The action with its value and its own keys, as in "delay 5ms holds=tail".
std::string format_effect(const Rule& rule);
// The other keys, each after a blank, as in " from=0 nth=3".
std::string format_selection(const Rule& rule);

}  // namespace gnisim::faults
