// Assertions that stay on in release builds. They are for what the daemon itself guarantees: whatever a
// process sends is checked and refused instead.
#pragma once

#include "nic_sim/daemon/log.hpp"

#define GNISIM_ENSURE(condition) \
  ((condition) ? void() : ::gnisim::daemon::abort_for_bug(#condition, __FILE__, __LINE__))
