// One line of the fault language: ACTION [VALUE] [KEY=VALUE ...].
#pragma once

#include <optional>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/model/status.hpp"
#include "nic_sim/model/transaction.hpp"

namespace gnisim::faults {

struct Rule {
  enum class Action : uint8_t { delay, error };

  std::string text;
  Action action{};
  Duration time{};
  // The name of one of the chip's statuses.
  std::string status;

  NumberSet from;
  NumberSet to;
  TrafficMask traffic = all_traffic & ~mask_of(Traffic::internal);
  std::optional<Unit> unit;
  NumberSet size;
  NumberSet nth;
  uint64_t every = 1;
};

// Both throw BadInput, which quotes the rule.
Rule parse_rule(std::string_view text);
// With `pes` of 0 the job's size is not known yet.
void check_rule(const Rule& rule, Chip chip, uint32_t pes);

}  // namespace gnisim::faults
