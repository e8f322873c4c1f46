#include "nic_sim/daemon/carrier.hpp"

#include <fmt/core.h>

#include "nic_sim/daemon/error_events.hpp"
#include "nic_sim/daemon/router.hpp"
#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {

using engine::Outcome;

namespace {

// So that no large transfer keeps the others waiting.
constexpr uint64_t bte_slice_bytes = uint64_t{4} << 20;

// What AMOs, reductions and CQ writes carry is part of the transaction.
void corrupt_operand(Transaction& transaction, uint64_t bit) {
  if (transaction.action == Action::amo || transaction.action == Action::reduce)
    transaction.first ^= uint64_t{1} << bit % 64;
  if (transaction.action == Action::cq_write) transaction.event ^= uint64_t{1} << bit;
}

// Passes the data through a buffer, where a bit can flip, and from which a response can go missing.
Outcome carry_out_staged(const Transaction& transaction, const engine::Route& route,
                         std::optional<uint64_t> flipped_bit, bool loses_response) {
  Outcome outcome = engine::check(transaction, route);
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

  if (flipped_bit) faults::flip_bit(buffer, *flipped_bit);
  Outcome response = engine::access_local(transaction, route.local, Direction::write, buffer.data());
  if (response.done() && transaction.has(Transaction::response_flag))
    response = engine::raise_response_flag(route.local, transaction.local_offset + transaction.length);
  return response.done() ? outcome : response;
}

// Cuts `step` down to the next slice of a large BTE transfer.
Outcome take_slice(Transaction& step, const engine::Route& route, uint64_t bytes_moved) {
  if (step.unit != Unit::bte || step.length <= bte_slice_bytes) return {};
  const Outcome checked = engine::check(step, route);
  step.local_offset += bytes_moved;
  step.remote_offset += bytes_moved;
  step.length -= bytes_moved;
  if (step.length > bte_slice_bytes) {
    step.length = bte_slice_bytes;
    step.flags &= ~Transaction::remote_event;
  }
  return checked;
}

}  // namespace

void Carrier::keep_payload(Flight& flight) {
  const Transaction& transaction = flight.transaction();
  flight.kept_payload.assign(flight.payload.begin(), flight.payload.end());
  // FMA reads its source during the post, and the poster waits until we have.
  if (transaction.action == Action::put && transaction.unit == Unit::fma && transaction.pieces == 0 &&
      flight.payload.empty()) {
    flight.kept_payload.resize(transaction.length);
    if (flight.process().memory().transfer(Direction::read, Address{transaction.local_offset},
                                           transaction.length, flight.kept_payload.data()) != Reach::ok) {
      flight.fate.error = status_for(flight.job().info().chip, Cause::no_page, Stage::source_request);
      flight.fate.reaches_target = false;
    }
  }
  flight.payload = flight.kept_payload;
}

bool Carrier::land(Flight& flight) {
  Transaction& transaction = flight.descriptor.transaction;
  if (flight.fate.error) flight.status = *flight.fate.error;
  if (flight.fate.error && !flight.fate.reaches_target) {
    if (!transaction.has(Transaction::message)) return true;
    // The mailbox must still learn where the next message lies.
    transaction.second |= mailbox::Lost::of(1);
    transaction.flags &= ~Transaction::remote_event;
  }
  const Outcome outcome = carry_out(flight);
  flight.found_lock_taken = outcome.kind == Outcome::Kind::busy;
  if (flight.found_lock_taken || (outcome.done() && flight.bytes_moved < transaction.length)) return false;
  if (outcome.kind == Outcome::Kind::refused) {
    flight.job().run().notices.say(
        fmt::format("the system keeps the daemon out of a PE's private memory, so a transfer of PE {} fails; "
                    "allow ptrace, or use the symmetric heap",
                    raw(flight.process().pe)));
  }
  if (!outcome.done() && flight.status.ok())
    flight.status =
        status_for(flight.job().info().chip,
                   outcome.kind == Outcome::Kind::failed ? outcome.cause : Cause::no_page, outcome.stage);
  flight.remote_overrun = outcome.remote_overrun;
  return true;
}

Outcome Carrier::carry_out(Flight& flight) {
  Process& process = flight.process();
  const faults::Fate& fate = flight.fate;
  Transaction step = flight.transaction();
  // Its nodes may be another job's by now.
  if (process.job->is_over()) return Outcome::failure(Cause::unreachable, Stage::source_request);
  if (fate.flipped_bit) corrupt_operand(step, *fate.flipped_bit);
  if (step.action == Action::reduce) {
    flight.bytes_moved = step.length;
    return collectives_.join(process, step);
  }
  engine::Route route;
  route.offsets = flight.offsets.empty() ? nullptr : flight.offsets.data();
  Outcome outcome = find_route(machine_, process, step, flight.payload, route);
  if (outcome.done()) outcome = take_slice(step, route, flight.bytes_moved);
  if (!outcome.done()) return outcome;

  const bool loses_event = fate.overruns && step.has(Transaction::remote_event) && route.queue->capacity != 0;
  if (loses_event) step.flags &= ~Transaction::remote_event;
  std::optional<uint64_t> flipped_bit;
  if (fate.flipped_bit && step.action != Action::amo &&
      *fate.flipped_bit / 8 - flight.bytes_moved < step.payload_bytes())
    flipped_bit = *fate.flipped_bit - 8 * flight.bytes_moved;
  const bool loses_response = fate.error && step.writes_local();
  outcome = flipped_bit || loses_response ? carry_out_staged(step, route, flipped_bit, loses_response)
                                          : engine::carry_out(step, route);
  if (!outcome.done()) return outcome;

  flight.bytes_moved += step.length;
  if (loses_event) {
    outcome.remote_overrun = true;
    outcome.fired_channel =
        EventQueue(process.partition().fabric(), *route.queue, route.queue_owner).lose_event().fired_channel;
  }
  if (outcome.fired_channel) process.partition().find_queue(route.queue->id)->fire_channel();
  return outcome;
}

void Carrier::complete(Flight& flight) {
  Process& process = flight.process();
  const Chip chip = process.partition().chip();
  const Transaction& transaction = flight.descriptor.transaction;
  if (transaction.order != Order::none) process.channel().lane_to(transaction.target).fetch_sub(1);
  if (transaction.has(Transaction::fence)) process.channel().fences_in_flight.fetch_sub(1);
  if (!flight.status.ok()) report_error(process, flight.descriptor, flight.status);

  Completion alone;
  Completion& completion = flight.chain ? *flight.chain : alone;
  if (completion.status.ok()) completion.status = flight.status;
  completion.remote_overrun |= flight.remote_overrun;
  const Descriptor& last = flight.chain ? completion.descriptor : flight.descriptor;
  if (const auto owned = process.queues.find(last.queue);
      --completion.unfinished == 0 && owned != process.queues.end()) {
    const Queue& queue = *owned->second.queue;
    const uint64_t success = cq_entry::make(chip, success_status(chip), last.source_event);
    if (last.source_events == 2) queue.push(success);
    if (last.source_events != 0) {
      queue.push(
          (completion.status.ok() ? success : cq_entry::make(chip, completion.status, last.source_event)) |
          cq_entry::RemoteOverrun::of(completion.remote_overrun ? 1 : 0));
    }
  }
  process.job->note_landed(process.pe);
}

}  // namespace gnisim::daemon
