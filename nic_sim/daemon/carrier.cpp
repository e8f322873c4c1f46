#include "nic_sim/daemon/carrier.hpp"

#include <fmt/format.h>

#include "nic_sim/daemon/error_events.hpp"
#include "nic_sim/daemon/inspector.hpp"
#include "nic_sim/daemon/router.hpp"
#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {

using engine::Outcome;

namespace {

// The most that is copied so that a local event can go ahead.
constexpr uint64_t released_bytes_max = uint64_t{16} << 20;

// What AMOs, reductions and CQ writes carry is part of the transaction.
void corrupt_operand(Transaction& transaction, uint64_t bit) {
  if (transaction.action == Action::amo || transaction.action == Action::reduce)
    transaction.first ^= uint64_t{1} << bit % 64;
  if (transaction.action == Action::cq_write) transaction.event ^= uint64_t{1} << bit;
}

Outcome fail_for_memory(const Flight& flight) {
  flight.job().run().notices.say_folded(
      fmt::format("the daemon is out of memory, so a transfer of {} bytes from PE {} fails; free some, or "
                  "raise ulimit -v",
                  flight.transaction().payload_bytes(), raw(flight.process().pe)));
  return Outcome::failure(Cause::no_page, Stage::source_request);
}

// False, with the payload as it was, if the source cannot be read.
bool read_source(Flight& flight) {
  const Transaction& transaction = flight.transaction();
  engine::Window window;
  if (!find_local_window(flight.process(), transaction, window).done() ||
      engine::translate(window, transaction.credential, transaction.local_offset,
                        flight.transaction().local_span(), false) != Cause::none)
    return false;
  std::vector<std::byte> source(transaction.payload_bytes());
  if (!engine::access_local(transaction, window, Direction::read, source.data()).done()) return false;
  flight.payload = flight.kept_payload = std::move(source);
  return true;
}

void release_source(Flight& flight) {
  Descriptor& descriptor = flight.descriptor;
  const auto owned = flight.process().queues.find(descriptor.queue);
  const bool may_go_ahead = descriptor.has(Descriptor::local_event) && descriptor.source_events != 0 &&
                            descriptor.transaction.unit == Unit::bte &&
                            descriptor.transaction.action == Action::put &&
                            descriptor.transaction.length <= released_bytes_max;
  const Sender& sender = *flight.sender;
  const bool has_turn = flight.is_ordered() ? sender.line.empty() && sender.held_completions == 0
                                            : sender.blockers_of(descriptor).empty();
  if (!may_go_ahead || !has_turn || flight.fate.error || owned == flight.process().queues.end() ||
      !read_source(flight))
    return;
  const Chip chip = flight.job().info().chip;
  owned->second.queue->push(cq_entry::make(chip, success_status(chip), descriptor.source_event));
  --descriptor.source_events;
  flight.is_source_released = true;
}

// Only a runtime's non-blocking call leaves its source to the network: programs count on FMA to read it at
// once.
bool may_read_late(const Flight& flight) {
  const Descriptor& descriptor = flight.descriptor;
  return descriptor.has(Descriptor::marked) && !descriptor.has(Descriptor::blocking) &&
         descriptor.operation.library == 0 && !flight.kept_payload.empty();
}

void push_source_entries(const Process& process, const Descriptor& last, Status status, bool remote_overrun) {
  const auto owned = process.queues.find(last.queue);
  if (owned == process.queues.end() || last.source_events == 0) return;
  const Chip chip = process.partition().chip();
  const Queue& queue = *owned->second.queue;
  const uint64_t success = cq_entry::make(chip, success_status(chip), last.source_event);
  if (last.source_events == 2) queue.push(success);
  queue.push((status.ok() ? success : cq_entry::make(chip, status, last.source_event)) |
             cq_entry::RemoteOverrun::of(remote_overrun ? 1 : 0));
}

}  // namespace

void Carrier::keep_payload(Flight& flight) try {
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
  if (flight.fate.holds_part(faults::Part::remote)) release_source(flight);
} catch (const std::bad_alloc&) {
  const Outcome outcome = fail_for_memory(flight);
  flight.payload = flight.kept_payload = {};
  flight.fate.error = status_for(flight.job().info().chip, outcome.cause, outcome.stage);
  flight.fate.reaches_target = false;
}

Carrier::Progress Carrier::land(Flight& flight) {
  Transaction& transaction = flight.descriptor.transaction;
  Inspector* inspector = flight.job().observers().inspector();
  if (flight.fate.error) flight.status = *flight.fate.error;
  const bool is_lost = flight.fate.error && !flight.fate.reaches_target;
  if (is_lost && transaction.has(Transaction::message)) {
    // The mailbox must still learn where the next message lies.
    transaction.second |= mailbox::Lost::of(1);
    transaction.flags &= ~Transaction::remote_event;
  }
  Outcome outcome = is_lost && !transaction.has(Transaction::message) ? Outcome{} : carry_out(flight);
  if (outcome.kind == Outcome::Kind::busy) return Progress::lock_taken;
  if (flight.spans && flight.spans_done < flight.spans->size()) {
    const Span& next = (*flight.spans)[flight.spans_done];
    if (outcome.done())
      return next.waits && !std::exchange(flight.has_waited, true) ? Progress::must_wait : Progress::has_more;
    // The target has seen all the data, and may rightly have left.
    if (next.is_event) outcome = {};
  }
  if (outcome.kind == Outcome::Kind::refused) {
    flight.job().run().notices.say_folded(
        fmt::format("the system keeps the daemon out of a PE's private memory, so a transfer of PE {} fails; "
                    "allow ptrace, or use the symmetric heap",
                    raw(flight.process().pe)));
  }
  flight.note_outcome(outcome);
  if (inspector != nullptr) inspector->note_end(machine_, flight, outcome);
  return Progress::landed;
}

Outcome Carrier::prepare(Flight& flight, Transaction& whole, engine::Route& route) const {
  const Process& process = flight.process();
  const bool is_far = flight.far_host.has_value();
  Outcome outcome = find_source(process, whole, flight.payload, route);
  if (outcome.done() && !is_far) outcome = find_target(machine_, process.partition(), whole, route);
  if (!outcome.done()) return outcome;
  if (!is_far) flight.target_token = process.partition().process_at(route.queue_owner)->token;
  if (!flight.spans) {
    flight.spans = plan_spans(
        whole, flight.fate.late_part(),
        is_far ? Address{whole.remote_offset} : route.remote.from(whole.remote_offset).address, is_far);
  }
  if (is_far) return engine::check_local(whole, route.local);
  return flight.spans->empty() ? Outcome{} : engine::check(whole, route);
}

Outcome Carrier::carry_out(Flight& flight) try {
  Process& process = flight.process();
  Transaction step = flight.transaction();
  // Its nodes may be another job's by now.
  if (process.job->is_over()) return Outcome::failure(Cause::unreachable, Stage::source_request);
  if (flight.fate.flipped_bit) corrupt_operand(step, *flight.fate.flipped_bit);
  if (step.action == Action::reduce) {
    process.job->observers().note_landing(flight.ticket);
    return flight.far_host
               ? ferry_.send(flight, step, {}, {})
               : collectives_.join(process.partition(), {process.nic.address(), process.token, step});
  }
  if (!flight.spans && flight.fate.holds_part(faults::Part::source) && may_read_late(flight))
    read_source(flight);
  engine::Route route;
  route.offsets = flight.offsets.empty() ? nullptr : flight.offsets.data();
  if (const Outcome prepared = prepare(flight, step, route); !prepared.done()) return prepared;
  const std::vector<Span>& spans = *flight.spans;
  const size_t index = flight.spans_done;
  if (!spans.empty()) {
    if (spans[index].waits && !flight.has_waited) return {};
    cut_to_span(step, route, spans, index);
  }

  Inspector* inspector =
      spans.empty() || !spans[index].is_event ? process.job->observers().inspector() : nullptr;
  if (inspector != nullptr) inspector->begin_step(flight, index == 0);
  const Outcome outcome = take_step(flight, step, route);
  if (!outcome.done()) return outcome;
  const bool is_last_data = ++flight.spans_done >= spans.size() || spans[flight.spans_done].is_event;
  if (inspector != nullptr) inspector->end_step(flight, is_last_data);
  if (is_last_data && flight.ticket != 0 && !flight.far_host)
    process.job->observers().note_landing(flight.ticket);
  return outcome;
} catch (const std::bad_alloc&) {
  return fail_for_memory(flight);
}

Outcome Carrier::take_step(Flight& flight, const Transaction& step, const engine::Route& route) {
  const faults::Fate& fate = flight.fate;
  Mishaps mishaps{{}, fate.error && step.writes_local(), fate.overruns};
  const uint64_t bytes_before =
      flight.spans->empty() ? 0
                            : (*flight.spans)[flight.spans_done].first * (step.pieces != 0 ? step.length : 1);
  if (fate.flipped_bit && step.action != Action::amo &&
      *fate.flipped_bit / 8 - bytes_before < step.payload_bytes())
    mishaps.flipped_bit = *fate.flipped_bit - 8 * bytes_before;
  return flight.far_host ? ferry_.send(flight, step, route, mishaps)
                         : land_step(flight.process().partition(), step, route, mishaps);
}

void Carrier::complete(Flight& flight) {
  Process& process = flight.process();
  const Chip chip = process.partition().chip();
  process.page().lane_completions.count(flight.transaction());
  if (!flight.status.ok()) report_error(process, flight.descriptor, flight.status);

  if (!flight.chain) {
    push_source_entries(process, flight.descriptor, flight.status, flight.remote_overrun);
  } else {
    Completion& chain = *flight.chain;
    if (chain.status.ok()) chain.status = flight.status;
    chain.remote_overrun |= flight.remote_overrun;
    if (--chain.unfinished == 0)
      push_source_entries(process, chain.descriptor, chain.status, chain.remote_overrun);
  }
  if (flight.ticket != 0)
    process.job->observers().note_completion(flight.ticket,
                                             flight.status.ok() ? "" : describe(chip, flight.status));
  process.job->note_landed(process.pe);
}

}  // namespace gnisim::daemon
