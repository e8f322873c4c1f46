// Carries out one transaction. The posting thread and the daemon both drive this code: each looks the two
// regions up in its own way and describes them in a Route.
#pragma once

#include "nic_sim/engine/amo_unit.hpp"
#include "nic_sim/engine/mover.hpp"

namespace gnisim::engine {

// What the NIC's address translation finds wrong with an access.
[[gnu::always_inline]] inline Cause translate(const Window& window, uint8_t credential, uint64_t offset,
                                              uint64_t bytes, bool writes) {
  if (window.credential != credential) return Cause::wrong_ptag;
  if (!fits(offset, bytes, window.whole.length)) return Cause::out_of_bounds;
  return writes && window.read_only ? Cause::read_only : Cause::none;
}

[[gnu::always_inline]] inline Outcome check_local(const Transaction& transaction, const Window& local) {
  const Cause cause = translate(local, transaction.credential, transaction.local_offset,
                                transaction.local_reach(), transaction.writes_local());
  return cause == Cause::none ? Outcome{}
                              : Outcome::failure(cause, transaction.writes_local() ? Phase::source_response
                                                                                   : Phase::source_request);
}

// Touches no memory.
[[gnu::always_inline]] inline Outcome check(const Transaction& transaction, const Route& route) {
  if (const Outcome local = check_local(transaction, route.local); !local.done()) return local;
  Cause cause = translate(route.remote, transaction.credential, transaction.remote_offset,
                          transaction.remote_span(route.offsets), transaction.writes_remote());
  if (cause == Cause::none && transaction.has(Transaction::sync_flag)) {
    cause = translate(route.remote, transaction.credential, transaction.first, sizeof(uint64_t), true);
  }
  // A mailbox without a queue is simply polled.
  if (cause == Cause::none && transaction.has(Transaction::remote_event) &&
      !transaction.has(Transaction::message) && route.queue->id == QueueId{}) {
    cause = Cause::no_remote_queue;
  }
  return cause == Cause::none ? Outcome{} : Outcome::failure(cause, Phase::target_request);
}

[[gnu::always_inline]] inline Outcome carry_out(const Transaction& transaction, const Route& route) {
  Outcome outcome = check(transaction, route);
  if (!outcome.done()) return outcome;
  const auto queue = [&] { return EventQueue(*route.locker.fabric, *route.queue, route.queue_owner); };
  if (transaction.has(Transaction::remote_event)) queue().prepare_push();
  RangeLocks locks;
  if (!lock_both_ends(transaction, route, locks)) return {Outcome::Kind::busy};
  if (transaction.action == Action::amo) {
    outcome = apply_amo(transaction, route);
  } else if (transaction.action != Action::cq_write) {
    outcome = move(transaction, route);
  }
  if (outcome.done() && transaction.has(Transaction::response_flag))
    outcome = raise_response_flag(route.local, transaction.local_offset + transaction.length);
  locks.release();
  if (outcome.done() && transaction.has(Transaction::remote_event)) {
    const auto pushed =
        queue().push(cq_entry::make(route.chip, arrival_status(route.chip), transaction.event));
    outcome.remote_overrun = pushed.overran;
    outcome.fired_channel = pushed.fired_channel;
  }
  return outcome;
}

}  // namespace gnisim::engine
