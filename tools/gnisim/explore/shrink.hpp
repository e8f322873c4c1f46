// Cuts the disturbances of a failed run down to the few that matter.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "nic_sim/faults/rule.hpp"

namespace gnisim::command {

using Rules = std::vector<faults::Rule>;
// Gives the first of `count` sets of rules with which the run still fails, if there is one.
using FirstFailing =
    std::function<std::optional<size_t>(size_t count, const std::function<Rules(size_t)>& candidate)>;

// Each rule names its operations by nth=, and the run fails with all of them. It passes without any one of
// the operations that are returned. Whole places go first, then rules, then single operations.
Rules shrink(Rules rules, const FirstFailing& first_failing);

uint64_t count_operations(const Rules& rules);

}  // namespace gnisim::command
