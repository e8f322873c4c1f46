// Which bytes of private memory a transaction must lock, so that no AMO has its word changed half-way.
#pragma once

#include "nic_sim/engine/route.hpp"

namespace gnisim::engine {

// An aligned word of 4 or 8 bytes is moved indivisibly, and coherently with AMOs.
inline bool is_word(Address address, uint64_t bytes) {
  return (bytes == 8 || bytes == 4) && (raw(address) & (bytes - 1)) == 0;
}

// The kernel may tear a word, so one that is written must not be read meanwhile either.
inline bool is_exclusive(const Transaction& transaction, Address start, uint64_t length) {
  return transaction.writes_remote() && !transaction.has(Transaction::message) &&
         (transaction.action == Action::amo || is_word(start, length) ||
          transaction.has(Transaction::sync_flag));
}

// By value, so that inline callers keep theirs in registers.
bool lock_any_shape(Transaction transaction, Route route, RangeLocks& locks);

// False if the driver may not wait, and must try again.
[[gnu::always_inline]] inline bool lock_both_ends(const Transaction& transaction, const Route& route,
                                                  RangeLocks& locks) {
  const bool locks_local = transaction.writes_local() && route.local.needs_locks();
  if (!locks_local && !route.remote.needs_locks()) return true;
  if (locks_local || route.remote.runs != nullptr || route.remote.whole.kind != Run::Kind::private_memory ||
      transaction.pieces != 0 || transaction.has(Transaction::sync_flag))
    return lock_any_shape(transaction, route, locks);
  const Address start = route.remote.whole.address + transaction.remote_offset;
  return locks.acquire(
      Locker(route.locker),
      {{{route.remote.scope, start, transaction.length, is_exclusive(transaction, start, transaction.length)},
        {}}});
}

// For a driver that writes the response by itself.
bool lock_local_end(const Transaction& transaction, const Window& local, const Locker& locker,
                    RangeLocks& locks);

}  // namespace gnisim::engine
