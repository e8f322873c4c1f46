#include "nic_sim/daemon/links/ferry.hpp"

#include "nic_sim/daemon/router.hpp"
#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {
namespace {

constexpr uint64_t window_bytes = uint64_t{4} << 20;
constexpr size_t carried_header_bytes = 3;
constexpr uint64_t crated_bytes_min = protocol::carried_bytes_max / 4;
constexpr size_t spare_crates_max = window_bytes / crated_bytes_min;

uint64_t room_for(const Transaction& step) { return sizeof(protocol::Carry) + step.payload_bytes(); }

uint64_t response_bytes(const Transaction& step) { return step.writes_local() ? step.payload_bytes() : 0; }

bool is_sound(const protocol::Carry& carry, size_t data_bytes, Chip chip) {
  const Transaction& step = carry.step;
  return is_well_formed(step, chip) && step.payload_bytes() <= protocol::carried_bytes_max &&
         data_bytes == (step.action == Action::put ? step.payload_bytes() : 0) &&
         carry.offsets.size() == (step.has(Transaction::indexed) ? step.pieces : 0U);
}

// Nothing if the reply is a refusal or makes no sense: its flight must end all the same.
std::optional<protocol::Carried> take_carried(Reply& reply) try {
  if (!reply.is_success()) return std::nullopt;
  protocol::Carried carried;
  protocol::decode(reply.body, carried);
  return carried;
} catch (const protocol::Malformed&) {
  return std::nullopt;
}

}  // namespace

bool Ferry::has_room(HostId host) const {
  const auto found = bytes_under_way_.find(host);
  // Never none, since the answers to a stream of gets may keep the socket full for ever.
  const uint64_t window = hosts_.is_backed_up(host) ? protocol::carried_bytes_max : window_bytes;
  return found == bytes_under_way_.end() || found->second < window;
}

bool Ferry::is_idle() const {
  return std::all_of(bytes_under_way_.begin(), bytes_under_way_.end(),
                     [](const auto& host) { return host.second == 0; });
}

std::span<std::byte> Ferry::scratch(size_t bytes) {
  if (scratch_.size() < bytes) scratch_.resize(bytes);
  return {scratch_.data(), bytes};
}

Ferry::Crate Ferry::take_crate() try {
  if (spare_crates_.empty())
    return std::make_shared<Mapping>(create_shared_memory("gnisim-crate", protocol::carried_bytes_max).get(),
                                     protocol::carried_bytes_max);
  Crate crate = std::move(spare_crates_.back());
  spare_crates_.pop_back();
  return crate;
} catch (const std::system_error&) {
  return nullptr;
}

engine::Outcome Ferry::send(Flight& flight, const Transaction& step, const engine::Route& route,
                            const Mishaps& mishaps) {
  const HostId host = *flight.far_host;
  if (hosts_.is_lost(host)) return engine::Outcome::failure(Cause::unreachable, Stage::source_response);
  Cargo cargo;
  Crate crate;
  if (step.action == Action::put && route.local.is_direct() && step.pieces == 0 && !mishaps.flipped_bit) {
    // The BTE may read the program's memory until it completes.
    cargo = {{route.local.at(step.local_offset), step.length}, flight.payload.empty()};
  } else if (step.action == Action::put) {
    if (step.payload_bytes() >= crated_bytes_min) crate = take_crate();
    const auto data = crate ? std::span(crate->data(), step.payload_bytes()) : scratch(step.payload_bytes());
    if (const engine::Outcome read = engine::access_local(step, route.local, Direction::read, data.data());
        !read.done())
      return read;
    if (mishaps.flipped_bit) faults::flip_bit(data, *mishaps.flipped_bit);
    cargo = {data, crate != nullptr};
  }

  const Transaction& whole = flight.transaction();
  protocol::Carry carry{step,
                        {},
                        whole.remote_offset,
                        whole.remote_span(flight.offsets.empty() ? nullptr : flight.offsets.data()),
                        mishaps.loses_event,
                        flight.process().nic.address(),
                        flight.process().token};
  carry.step.flags &= ~Transaction::response_flag;
  if (step.has(Transaction::indexed)) carry.offsets.assign(route.offsets, route.offsets + step.pieces);
  ++flight.replies_due;
  bytes_under_way_[host] += room_for(step);
  hosts_.send(host, protocol::carry_kind, protocol::encoded(carry), cargo,
              [this, kept = flight.shared_from_this(), step, mishaps, crate](Reply reply) {
                // A host that is given up may yet read the pages, so then they are not used again.
                if (crate && reply.is_success() && spare_crates_.size() < spare_crates_max)
                  spare_crates_.push_back(crate);
                queue_reply({kept, step, mishaps}, reply);
              });
  return {};
}

void Ferry::queue_reply(const SentStep& sent, Reply reply) {
  const Process* initiator = &sent.flight->process();
  const bool is_first = !parked_replies_.contains(initiator);
  if (is_first && take_reply(sent, reply)) return;
  parked_replies_[initiator].push_back({sent, reply.code, std::string(reply.body)});
  if (is_first) timers_(lock_retry_period, [this, initiator] { retry_replies(initiator); });
}

void Ferry::retry_replies(const Process* initiator) {
  for (auto& line = parked_replies_.at(initiator); !line.empty(); line.pop_front()) {
    if (!take_reply(line.front().sent, {line.front().code, line.front().body}))
      return timers_(lock_retry_period, [this, initiator] { retry_replies(initiator); });
  }
  parked_replies_.erase(initiator);
}

bool Ferry::take_reply(const SentStep& sent, Reply reply) {
  Flight& flight = *sent.flight;
  const Transaction& step = sent.step;
  engine::Outcome outcome = engine::Outcome::failure(Cause::timeout, Stage::source_response);
  if (const auto carried = take_carried(reply)) {
    flight.remote_overrun |= carried->remote_overrun;
    if (carried->cause != Cause::none) {
      outcome = engine::Outcome::failure(carried->cause, carried->stage);
    } else if (reply.body.size() == response_bytes(step)) {
      outcome = store_response(flight, step, sent.mishaps, reply.body);
    }
  }
  if (outcome.kind == engine::Outcome::Kind::busy) return false;
  // Before an event that was held, the target has seen all the data, and may rightly have left.
  const bool is_late_event = step.action != flight.transaction().action && reply.is_success();
  if (!is_late_event) flight.note_outcome(outcome);
  --flight.replies_due;
  bytes_under_way_[*flight.far_host] -= room_for(step);
  on_arrival_(flight);
  return true;
}

engine::Outcome Ferry::store_response(const Flight& flight, const Transaction& step, const Mishaps& mishaps,
                                      std::string_view data) {
  if (data.empty() || mishaps.loses_response) return {};
  engine::Window local;
  engine::Outcome outcome = find_local_window(flight.process(), step, local);
  if (outcome.done()) outcome = engine::check_local(step, local);
  if (!outcome.done()) return outcome;
  RangeLocks locks;
  if (!engine::lock_local_end(step, local, flight.process().partition().locker(), locks))
    return {engine::Outcome::Kind::busy};
  // It lies in the link's own buffer.
  const std::span response(reinterpret_cast<std::byte*>(const_cast<char*>(data.data())), data.size());
  return deliver_response(step, local, response, mishaps.flipped_bit);
}

void Ferry::receive(HostId from, std::string_view body, const Respond& respond) {
  std::string_view data = body;
  protocol::Carry carry;
  protocol::decode(data, carry);
  const Initiator initiator{from, carry.token};
  const bool is_first = !parked_.contains(initiator);
  if (is_first && land(carry, data, respond)) return;
  parked_[initiator].push_back({std::string(body), respond});
  if (is_first) timers_(lock_retry_period, [this, initiator] { retry(initiator); });
}

void Ferry::retry(Initiator initiator) {
  for (auto& line = parked_.at(initiator); !line.empty(); line.pop_front()) {
    std::string_view data = line.front().body;
    protocol::Carry carry;
    protocol::decode(data, carry);
    if (!land(carry, data, line.front().respond))
      return timers_(lock_retry_period, [this, initiator] { retry(initiator); });
  }
  parked_.erase(initiator);
}

bool Ferry::land(const protocol::Carry& carry, std::string_view data, const Respond& respond) {
  const Nic* nic = machine_.nic(carry.step.target);
  engine::Outcome outcome = engine::Outcome::failure(Cause::no_such_node, Stage::source_request);
  std::span<std::byte> reply = scratch(carried_header_bytes);
  if (nic != nullptr && !is_sound(carry, data.size(), nic->partition().chip())) {
    outcome = engine::Outcome::failure(Cause::bad_command, Stage::target_request);
  } else if (nic != nullptr) {
    reply = scratch(carried_header_bytes + response_bytes(carry.step));
    outcome = carry_out(
        carry, data.empty()
                   ? reply.subspan(carried_header_bytes)
                   : std::span(reinterpret_cast<std::byte*>(const_cast<char*>(data.data())), data.size()));
  }
  if (outcome.kind == engine::Outcome::Kind::busy) return false;
  protocol::encoded(protocol::Carried{outcome.done() ? Cause::none : cause_of(outcome), outcome.stage,
                                      outcome.remote_overrun})
      .copy(reinterpret_cast<char*>(reply.data()), carried_header_bytes);
  respond(
      {Code::success,
       {reinterpret_cast<const char*>(reply.data()), outcome.done() ? reply.size() : carried_header_bytes}});
  return true;
}

engine::Outcome Ferry::carry_out(const protocol::Carry& carry, std::span<std::byte> data) {
  Transaction step = carry.step;
  const Partition& partition = machine_.nic(step.target)->partition();
  if (step.action == Action::reduce) return collectives_.join(partition, {carry.node, carry.token, step});
  engine::Route route;
  route.offsets = carry.offsets.empty() ? nullptr : carry.offsets.data();
  if (const engine::Outcome found = find_target(machine_, partition, step, route); !found.done())
    return found;
  if (const Cause cause = engine::translate(route.remote, step.credential, carry.first_offset, carry.reach,
                                            step.writes_remote());
      cause != Cause::none)
    return engine::Outcome::failure(cause, Stage::target_request);
  // An AMO that fetches nothing still has its size.
  uint64_t unused = 0;
  use_buffer(data.empty() ? std::as_writable_bytes(std::span(&unused, 1)) : data, step, route);
  return land_step(partition, step, route, {.loses_event = carry.loses_event});
}

}  // namespace gnisim::daemon
