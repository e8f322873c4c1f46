// What this process may do with a range of its own memory. Registration asks, as the driver's pinning would.
#pragma once

#include "nic_sim/model/types.hpp"

namespace gnisim::port {

// In rising order.
enum class PageAccess : uint8_t { unmapped, none, read, write };

// The least that holds for all of the range.
PageAccess page_access(Address address, uint64_t length);

// The same from the text of /proc/self/maps, which is slower but works before Linux 6.11.
PageAccess page_access_from_maps(Address address, uint64_t length);

}  // namespace gnisim::port
