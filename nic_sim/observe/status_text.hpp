// The daemon's status, for a person.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "nic_sim/model/call_stack.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::observe {

// Jobs, PEs, resources and rules, and who waits on what if the status has that.
Lines describe_status(const nlohmann::ordered_json& status);
// Only who waits on what.
Lines describe_hang(const nlohmann::ordered_json& status);
// From the call that the program made, outwards to main.
Lines describe_stack(const CallStack& stack);

}  // namespace gnisim::observe
