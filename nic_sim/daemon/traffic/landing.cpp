#include "nic_sim/daemon/traffic/landing.hpp"

#include <vector>

#include "nic_sim/daemon/tables/router.hpp"
#include "nic_sim/engine/engine.hpp"
#include "nic_sim/faults/fate.hpp"

namespace gnisim::daemon {

using engine::Outcome;

namespace {

// Passes the data through a buffer, where a bit can flip, and from which a response can go missing.
Outcome carry_out_staged(const Transaction& transaction, const engine::Route& route,
                         std::optional<uint64_t> flipped_bit, bool loses_response) {
  Outcome outcome = engine::check(transaction, route);
  RangeLocks locks;
  if (outcome.done() && !engine::lock_local_end(transaction, route.local, route.locker, locks))
    return {Outcome::Kind::busy};
  std::vector<std::byte> buffer(outcome.done() ? transaction.payload_bytes() : 0);
  const bool is_put = transaction.action == Action::put;
  if (outcome.done() && is_put)
    outcome = engine::access_local(transaction, route.local, Direction::read, buffer.data());
  if (!outcome.done()) return outcome;
  if (flipped_bit && is_put) faults::flip_bit(buffer, *flipped_bit);

  Transaction staged = transaction;
  engine::Route staged_route = route;
  staged.flags &= ~Transaction::response_flag;
  use_buffer(buffer, staged, staged_route);
  outcome = engine::carry_out(staged, staged_route);
  if (!outcome.done() || is_put || loses_response) return outcome;

  const Outcome response = deliver_response(transaction, route.local, buffer, flipped_bit);
  return response.done() ? outcome : response;
}

}  // namespace

Outcome deliver_response(const Transaction& step, const engine::Window& local, std::span<std::byte> response,
                         std::optional<uint64_t> flipped_bit) {
  if (flipped_bit) faults::flip_bit(response, *flipped_bit);
  const Outcome outcome = engine::access_local(step, local, Direction::write, response.data());
  return outcome.done() && step.has(Transaction::response_flag)
             ? engine::raise_response_flag(local, step.local_offset + step.length)
             : outcome;
}

Outcome land_step(const ProtectionDomain& domain, Transaction step, const engine::Route& route,
                  const StepFaults& step_faults) {
  const bool loses_event =
      step_faults.loses_event && step.has(Transaction::remote_event) && route.queue->capacity != 0;
  if (loses_event) step.flags &= ~Transaction::remote_event;
  Outcome outcome = step_faults.flipped_bit || step_faults.loses_response
                        ? carry_out_staged(step, route, step_faults.flipped_bit, step_faults.loses_response)
                        : engine::carry_out(step, route);
  if (outcome.done() && loses_event) {
    outcome.remote_overrun = true;
    outcome.fired_channel =
        EventQueue(domain.fabric(), *route.queue, route.queue_owner).lose_event().fired_channel;
  }
  if (outcome.fired_channel) domain.queues().find(route.queue->id)->fire_completion_channel();
  return outcome;
}

}  // namespace gnisim::daemon
