// What all of gnisim's JSON shares.
#pragma once

#include <nlohmann/json.hpp>

#include "nic_sim/model/call_stack.hpp"

namespace gnisim::observe {

using Json = nlohmann::ordered_json;

// Names of programs and files need not be UTF-8.
std::string dump(const Json& value, int indent = -1);

Json json_of(const CallStack& stack);
CallStack stack_from(const Json& frames);

}  // namespace gnisim::observe
