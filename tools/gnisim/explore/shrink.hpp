// Cuts the disturbances of a failed run down to the few that matter.
#pragma once

#include <functional>

#include "nic_sim/faults/rule.hpp"
#include "nic_sim/host/clock.hpp"
#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

using Rules = std::vector<faults::Rule>;
using Fails = std::function<bool(const Rules& rules)>;

// Delta debugging. The run must fail with `rules`, and pass with none. It then passes without any one of the
// rules that are returned, unless the deadline has come first.
Rules shrink(Rules rules, const Fails& fails, Clock::time_point deadline);

Words format_rules(const Rules& rules);

// A hold is the time of a delay. Any other rule has a hold of 0.
Duration hold_of(const faults::Rule& rule);
// Leaves out the delays that are shorter than `least`.
Rules with_holds_from(Rules rules, Duration least);
Rules with_holds_times(Rules rules, double factor);
Rules with_holds_at_least(Rules rules, Duration least);
// Makes each rule hit its operation whatever the initiator and the target are.
Rules for_all_pes(Rules rules);
// Adds rules that hold the first operation of each initiator that these name.
Rules with_late_starts(Rules rules, Duration lateness);

}  // namespace gnisim::command
