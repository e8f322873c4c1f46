// Cuts the disturbances of a failed run down to the few that matter.
#pragma once

#include <functional>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/model/types.hpp"
#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

using Fails = std::function<bool(const Words& rules)>;

// Delta debugging. `rules` fail, and no rules at all do not. Without any one of those that it gives, the run
// passes, unless the deadline has come first.
Words shrink(Words rules, const Fails& fails, Clock::time_point deadline);

// Of a delay; 0 for any other rule.
Duration hold_of(const std::string& rule);
// Without the delays that are shorter.
Words with_holds_from(const Words& rules, Duration least);
// Without that key, so that each rule hits more.
Words without_key(Words rules, const std::string& key);
Words with_holds_times(Words rules, double factor);
Words with_holds_at_least(Words rules, Duration least);
// With further rules that hold the first operation of each PE that these name.
Words with_late_starts(Words rules, Duration lateness);

}  // namespace gnisim::command
