// One line of the fault language: ACTION [VALUE] [KEY=VALUE ...].
#pragma once

#include <optional>

#include "nic_sim/faults/place.hpp"
#include "nic_sim/model/status.hpp"
#include "nic_sim/model/transaction.hpp"

namespace gnisim::faults {

inline constexpr size_t rules_max = 10'000;

// What a delay holds back.
enum class Part : uint8_t {
  all,
  source,  // All, and the source is read at the end if the interface allows that.
  remote,  // All but the local event.
  head,    // All packets but the last.
  middle,
  tail,
  event,  // The remote event and the completion.
  completion,
};
inline constexpr std::array<std::string_view, 8> part_names = {"all",    "source", "remote", "head",
                                                               "middle", "tail",   "event",  "completion"};
inline constexpr std::array<std::string_view, 10> action_names = {
    "delay", "bandwidth", "error", "drop", "corrupt", "stall", "partition", "overrun", "refuse", "kill"};

struct Rule {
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
    kill
  };

  // Whether its effect depends on the seed.
  bool is_random() const {
    return probability || jitter != Duration{} || (action == Action::corrupt && !bit);
  }
  // Whether it picks only some of the operations that fit it.
  bool is_selective() const { return !nth.is_all() || every != 1 || probability; }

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
  // What refuse refuses, and the gni_return_t or dmapp_return_t that it gives.
  std::string call;
  uint32_t code = 0;

  NumberSet from;
  NumberSet to;
  TrafficMask traffic = all_traffic & ~mask_of(Traffic::internal);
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

}  // namespace gnisim::faults
