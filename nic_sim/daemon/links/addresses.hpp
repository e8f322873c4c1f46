// The network addresses of this host.
#pragma once

#include <string>
#include <vector>

namespace gnisim::daemon {

// A launcher's value holds only so much.
inline constexpr size_t addresses_max = 6;

// The one of an interface, which is given by its name or by a subnet such as 10.1.0.0/16. Without one, those
// by which other hosts might reach this one. Refuses if there is none.
std::vector<std::string> addresses_of(const std::string& interface);

}  // namespace gnisim::daemon
