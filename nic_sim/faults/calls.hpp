// The functions that a rule can refuse, and the codes that they can give.
#pragma once

#include "nic_sim/faults/values.hpp"

namespace gnisim::faults {

// Functions' names as their headers spell them, sorted, each once.
using Calls = std::vector<std::string_view>;

// Reads a list of names, in which * stands for any letters. Throws BadInput.
Calls parse_calls(std::string_view text);
std::string format_calls(const Calls& calls);
// The calls that a real NIC, or the library above it, refuses when it is short of something.
const Calls& calls_with_shortages();

// Reads a return code that all the calls have, with or without its prefix, such as GNI_RC_. Gives its
// name without the prefix. Throws BadInput.
std::string_view parse_code(const Calls& calls, std::string_view text);
// Without a name, it is what the call gives when it has run out of something.
uint32_t code_of(std::string_view call, std::string_view name);

}  // namespace gnisim::faults
