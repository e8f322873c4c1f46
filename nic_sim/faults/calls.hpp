// The functions that a rule can refuse, and the codes that they can give.
#pragma once

#include "nic_sim/faults/values.hpp"

namespace gnisim::faults {

// Gives the function's name as its header spells it. Throws BadInput.
std::string_view parse_call(std::string_view text);
// Reads a return code of `call`, with or without its prefix GNI_RC_ or DMAPP_RC_. Throws BadInput.
uint32_t parse_code(std::string_view call, std::string_view text);
std::string_view name_of_code(std::string_view call, uint32_t code);
// What the call gives when it has run out of something.
uint32_t usual_code(std::string_view call);

}  // namespace gnisim::faults
