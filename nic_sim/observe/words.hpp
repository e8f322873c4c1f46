// Numbers and names as messages give them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "nic_sim/model/types.hpp"

namespace gnisim::observe {

using Lines = std::vector<std::string>;

// As in "PE 2" or "PEs 0-3,7".
std::string name_all(const std::string& label, const std::set<uint32_t>& numbers);
// As in "1 hit" or "2 hits".
std::string counted(uint64_t count, const std::string& noun);
std::string format_bytes(double bytes);
std::string format_microseconds(double time);
// Control characters are shown, not obeyed.
std::string printable(std::string_view text);

}  // namespace gnisim::observe
