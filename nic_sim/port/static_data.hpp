// The executable's static data. It moves into a memfd before the program starts, so that peers can map it.
#pragma once

#include <vector>

#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::port {

// Its writable segments in rising order, without what the loader has made read-only. Two that share or touch
// a page are one.
std::vector<protocol::Range> static_data();

// Leaves the data private where moving it would not be safe, or the system refuses.
void make_static_data_mappable();

}  // namespace gnisim::port
