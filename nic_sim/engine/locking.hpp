// Which bytes of private memory a transaction must lock, so that no AMO has its word changed half-way.
#pragma once

#include "nic_sim/engine/route.hpp"

namespace gnisim::engine {

// An aligned word of 4 or 8 bytes is moved indivisibly, and coherently with AMOs.
inline bool is_word(Address address, uint64_t bytes) {
  return (bytes == 8 || bytes == 4) && (raw(address) & (bytes - 1)) == 0;
}

// False if the driver may not wait, and must try again. By value, so that inline callers keep theirs in
// registers.
bool lock_both_ends(Transaction transaction, Route route, RangeLocks& locks);
// For a driver that writes the response by itself.
bool lock_local_end(const Transaction& transaction, const Window& local, const Locker& locker,
                    RangeLocks& locks);

}  // namespace gnisim::engine
