#include "nic_sim/daemon/links/remote_target.hpp"

#include <algorithm>
#include <string>

#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {
namespace {

// Of a protocol::Carried.
constexpr size_t carried_bytes = 3;

bool is_sound(const protocol::Carry& carry, size_t data_bytes, Chip chip) {
  const Transaction& step = carry.step;
  return is_well_formed(step, chip) && step.payload_bytes() <= protocol::carried_bytes_max &&
         data_bytes == (step.action == Action::put ? step.payload_bytes() : 0) &&
         carry.offsets.size() == (step.has(Transaction::indexed) ? step.pieces : 0U);
}

}  // namespace

void RemoteTarget::receive(HostId from, std::string_view body, const Respond& respond) {
  protocol::Carry carry;
  protocol::decode(body, carry);
  const uint64_t initiator = uint64_t{raw(from)} << 32 | carry.token;
  if (steps_.is_clear(initiator) && land(carry, body, respond)) return;
  steps_.park(initiator,
              [this, carry, data = std::string(body), respond] { return land(carry, data, respond); });
}

bool RemoteTarget::land(const protocol::Carry& carry, std::string_view data, const Respond& respond) {
  const bool is_usable = is_sound(carry, data.size(), services_.context.domain->chip());
  const size_t reply_bytes = carried_bytes + (is_usable ? carry.step.response_bytes() : 0);
  reply_.resize(std::max(reply_.size(), reply_bytes));
  const std::span<std::byte> response(reply_.data() + carried_bytes, reply_bytes - carried_bytes);
  const engine::Outcome outcome = is_usable
                                      ? carry_out(carry, data.empty() ? response : writable_bytes(data))
                                      : engine::Outcome::failure(Cause::bad_command, Phase::target_request);
  if (outcome.kind == engine::Outcome::Kind::busy) return false;
  auto* reply = reinterpret_cast<char*>(reply_.data());
  protocol::encoded(protocol::Carried{outcome.done() ? Cause::none : cause_of(outcome), outcome.phase,
                                      outcome.remote_overrun})
      .copy(reply, carried_bytes);
  respond({Code::success, {reply, outcome.done() ? reply_bytes : carried_bytes}});
  return true;
}

engine::Outcome RemoteTarget::carry_out(const protocol::Carry& carry, std::span<std::byte> data) {
  Transaction step = carry.step;
  const ProtectionDomain& domain = *services_.context.domain;
  if (step.action == Action::reduce) return services_.collectives.join({carry.node, carry.token, step});
  engine::Route route;
  route.offsets = carry.offsets.empty() ? nullptr : carry.offsets.data();
  if (const engine::Outcome found = services_.context.router.find_target(domain, step, route); !found.done())
    return found;
  if (const Cause cause = engine::translate(route.remote, step.credential, carry.first_offset, carry.reach,
                                            step.writes_remote());
      cause != Cause::none)
    return engine::Outcome::failure(cause, Phase::target_request);
  // An AMO that fetches nothing still needs a buffer of its size.
  uint64_t unused = 0;
  use_buffer(data.empty() ? std::as_writable_bytes(std::span(&unused, 1)) : data, step, route);
  return land_step(domain, step, route, {.loses_event = carry.loses_event});
}

}  // namespace gnisim::daemon
