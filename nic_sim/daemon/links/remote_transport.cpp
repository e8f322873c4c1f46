#include "nic_sim/daemon/links/remote_transport.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {
namespace {

constexpr uint64_t window_bytes = uint64_t{4} << 20;
// From this size, data that must be copied anyway is copied into pages that can be lent.
constexpr uint64_t lent_bytes_min = protocol::carried_bytes_max / 4;
constexpr size_t spare_buffers_max = window_bytes / lent_bytes_min;
// A link answers a small transfer in about this time, which is not worth a sleep.
constexpr std::chrono::microseconds link_time{200};
// A larger transfer takes longer, and the daemons have a use for the core.
constexpr uint64_t quick_bytes_max = uint64_t{64} << 10;

uint64_t room_for(const Transaction& step) { return sizeof(protocol::Carry) + step.payload_bytes(); }

// Gives nothing for a refusal, or a reply that makes no sense: its transfer must end all the same.
std::optional<protocol::Carried> take_carried(Reply& reply) try {
  if (!reply.is_success()) return std::nullopt;
  protocol::Carried carried;
  protocol::decode(reply.body, carried);
  return carried;
} catch (const protocol::Malformed&) {
  return std::nullopt;
}

engine::Outcome store_response(const Process& initiator, const Transaction& step,
                               const StepFaults& step_faults, std::string_view data) {
  if (data.empty() || step_faults.loses_response) return {};
  engine::Window local;
  engine::Outcome outcome = find_local_window(initiator, step, local);
  if (outcome.done()) outcome = engine::check_local(step, local);
  if (!outcome.done()) return outcome;
  RangeLocks locks;
  if (!engine::lock_local_end(step, local, initiator.protection_domain().locker(), locks))
    return {engine::Outcome::Kind::busy};
  return deliver_response(step, local, writable_bytes(data), step_faults.flipped_bit);
}

}  // namespace

bool RemoteTransport::has_room() const {
  // The window is never closed, since the answers to a stream of gets may keep the socket full for ever.
  return bytes_under_way_ < protocol::carried_bytes_max ||
         (bytes_under_way_ < window_bytes && !hosts_.is_backed_up(host_));
}

// Only the other host knows the region, so its offsets stand for addresses here.
engine::Outcome RemoteTransport::find_target(const Transaction& /*whole*/, engine::Route& route) const {
  route.remote.whole = {Address{0}, unlimited};
  return {};
}

RemoteTransport::SendBuffer RemoteTransport::take_send_buffer() try {
  if (spare_buffers_.empty())
    return std::make_shared<Mapping>(
        create_shared_memory("gnisim-send-buffer", protocol::carried_bytes_max).get(),
        protocol::carried_bytes_max);
  SendBuffer buffer = std::move(spare_buffers_.back());
  spare_buffers_.pop_back();
  return buffer;
} catch (const std::system_error&) {
  return nullptr;
}

engine::Outcome RemoteTransport::send(Transfer& transfer, const Transaction& step, const engine::Route& route,
                                      const StepFaults& step_faults) {
  if (hosts_.is_lost(host_)) return engine::Outcome::failure(Cause::unreachable, Phase::source_response);
  Payload payload;
  SendBuffer buffer;
  if (step.action == Action::put && route.local.is_direct() && step.pieces == 0 && !step_faults.flipped_bit) {
    // The BTE may read the program's memory until it completes, so those pages can be lent as they are.
    payload = {{route.local.at(step.local_offset), step.length}, transfer.source.payload.empty()};
  } else if (step.action == Action::put) {
    if (step.payload_bytes() >= lent_bytes_min) buffer = take_send_buffer();
    if (!buffer) scratch_.resize(std::max<size_t>(scratch_.size(), step.payload_bytes()));
    const std::span data(buffer ? buffer->data() : scratch_.data(), step.payload_bytes());
    if (const engine::Outcome read = engine::access_local(step, route.local, Direction::read, data.data());
        !read.done())
      return read;
    if (step_faults.flipped_bit) faults::flip_bit(data, *step_faults.flipped_bit);
    payload = {data, buffer != nullptr};
  }

  const Transaction& whole = transfer.transaction();
  const Process& process = transfer.process;
  protocol::Carry carry{step,
                        {},
                        whole.remote_offset,
                        whole.remote_span(transfer.piece_offsets()),
                        step_faults.loses_event,
                        process.nic().address(),
                        process.token};
  carry.step.flags &= ~Transaction::response_flag;
  if (step.has(Transaction::indexed) && step.pieces != 0)
    carry.offsets.assign(route.offsets, route.offsets + step.pieces);
  hosts_.send(host_, protocol::carry_kind, protocol::encoded(carry), payload,
              [this, sent = SentStep{&transfer, step, step_faults}, buffer](Reply reply) {
                // A host that is given up may yet read the pages, so then they are not used again.
                if (buffer && reply.is_success() && spare_buffers_.size() < spare_buffers_max)
                  spare_buffers_.push_back(buffer);
                queue_reply(sent, reply);
              });
  ++transfer.steps.unanswered;
  bytes_under_way_ += room_for(step);
  if (whole.payload_bytes() <= quick_bytes_max &&
      process.protection_domain().fabric().header().spare_cores > 0)
    process.page().awake_until_ns = stamp_of(scheduler_.traffic().loop.now() + link_time);
  return {};
}

void RemoteTransport::queue_reply(const SentStep& sent, Reply reply) {
  const uint32_t initiator = sent.transfer->process.token;
  if (replies_.is_clear(initiator) && take_reply(sent, reply)) return;
  replies_.park(initiator, [this, sent, code = reply.code, body = std::string(reply.body)] {
    return take_reply(sent, {code, body});
  });
}

bool RemoteTransport::take_reply(const SentStep& sent, Reply reply) {
  Transfer& transfer = *sent.transfer;
  const Transaction& step = sent.step;
  engine::Outcome outcome = engine::Outcome::failure(Cause::timeout, Phase::source_response);
  if (const auto carried = take_carried(reply)) {
    transfer.result.remote_overrun |= carried->remote_overrun;
    if (carried->cause != Cause::none) {
      outcome = engine::Outcome::failure(carried->cause, carried->phase);
    } else if (reply.body.size() == step.response_bytes()) {
      outcome = store_response(transfer.process, step, sent.faults, reply.body);
    }
  }
  if (outcome.kind == engine::Outcome::Kind::busy) return false;
  // A target that has seen all the data may rightly have left before an event that was held.
  const bool is_late_event = step.action != transfer.transaction().action && reply.is_success();
  if (!is_late_event) transfer.note_outcome(outcome);
  bytes_under_way_ -= room_for(step);
  scheduler_.note_reply(transfer);
  return true;
}

}  // namespace gnisim::daemon
