#include "nic_sim/daemon/traffic/delivery.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>
#include <vector>

#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {

using engine::Outcome;

namespace {

// The most that is copied so that a local event can go ahead.
constexpr uint64_t released_bytes_max = uint64_t{16} << 20;

Outcome fail_for_memory(JobTraffic& traffic, const Transfer& transfer) {
  traffic.notices.say_folded(
      fmt::format("the daemon is out of memory, so a transfer of {} bytes from PE {} fails; free some, or "
                  "raise ulimit -v",
                  transfer.transaction().payload_bytes(), raw(transfer.process.pe)));
  return Outcome::failure(Cause::no_page, Phase::source_request);
}

void doom_for_source(Transfer& transfer) {
  transfer.fate.error =
      status_for(transfer.process.protection_domain().chip(), Cause::no_page, Phase::source_request);
  transfer.fate.reaches_target = false;
}

// False, with the payload as it was, if the source cannot be read.
bool read_source(JobTraffic& traffic, Transfer& transfer) {
  const Transaction& transaction = transfer.transaction();
  engine::Window window;
  if (!find_local_window(transfer.process, transaction, window).done() ||
      engine::translate(window, transaction.credential, transaction.local_offset, transaction.local_span(),
                        false) != Cause::none)
    return false;
  std::vector<std::byte> data(transaction.payload_bytes());
  if (!engine::access_local(transaction, window, Direction::read, data.data()).done()) return false;
  transfer.source.payload = transfer.source.copy = std::move(data);
  traffic.events.publish(event::SourceRead{transfer});
  return true;
}

// Only a runtime's non-blocking call leaves its source to the network: programs count on FMA to read it at
// once.
bool may_read_late(const Transfer& transfer) {
  const Descriptor& descriptor = transfer.descriptor;
  return descriptor.has(Descriptor::marked) && !descriptor.has(Descriptor::blocking) &&
         !descriptor.has(Descriptor::buffered) && descriptor.operation.library == 0 &&
         !transfer.source.copy.empty() && !transfer.source.is_released;
}

bool is_lost(const faults::Fate& fate) { return fate.error && !fate.reaches_target; }

// The transaction as the rules have left it.
Transaction as_fated(const Transfer& transfer) {
  Transaction transaction = transfer.transaction();
  if (is_lost(transfer.fate)) {
    // A lost message goes all the same, because the mailbox must learn where the next one lies.
    transaction.second |= mailbox::Lost::of(1);
    transaction.flags &= ~Transaction::remote_event;
  }
  // What AMOs, reductions and CQ writes carry is a part of the transaction.
  if (const auto bit = transfer.fate.flipped_bit) {
    if (transaction.action == Action::amo || transaction.action == Action::reduce)
      transaction.first ^= uint64_t{1} << *bit % 64;
    if (transaction.action == Action::cq_write) transaction.event ^= uint64_t{1} << *bit;
  }
  return transaction;
}

StepFaults faults_of(const faults::Fate& fate, const Transaction& step, const Span& span) {
  StepFaults step_faults{{}, fate.error && step.writes_local(), fate.overruns};
  const uint64_t bytes_before = span.first * (step.pieces != 0 ? step.length : 1);
  if (fate.flipped_bit && step.action != Action::amo &&
      *fate.flipped_bit / 8 - bytes_before < step.payload_bytes())
    step_faults.flipped_bit = *fate.flipped_bit - 8 * bytes_before;
  return step_faults;
}

// Finds both ends, and plans the steps. The whole is checked first, so that no step lands if a later one
// would fail.
Outcome prepare(JobTraffic& traffic, Transfer& transfer, const Transport& transport, Transaction& whole,
                engine::Route& route) {
  std::optional<std::vector<Span>>& spans = transfer.steps.spans;
  if (!spans && !transfer.fate.holds.empty()) {
    traffic.holds.drop_lifted(transfer.fate.holds);
    if (transfer.fate.holds_part(faults::Part::source) && may_read_late(transfer))
      read_source(traffic, transfer);
  }
  route.offsets = transfer.piece_offsets();
  Outcome outcome;
  if (transfer.source.payload.empty()) {
    outcome = find_local_window(transfer.process, whole, route.local);
  } else {
    use_buffer(transfer.source.payload, whole, route);
  }
  if (outcome.done()) outcome = transport.find_target(whole, route);
  if (!outcome.done()) return outcome;
  if (!spans)
    spans = plan_spans(whole, transfer.fate.late_part(), route.remote.from(whole.remote_offset).address,
                       transport.step_bytes_max(whole.unit));
  if (!transport.is_immediate()) return engine::check_local(whole, route.local);
  return spans->empty() ? Outcome{} : engine::check(whole, route);
}

// `outcome` is that of the step, if one was taken or could not be.
Progress try_step(JobTraffic& traffic, Transfer& transfer, Transport& transport, Outcome& outcome) {
  Transfer::Steps& steps = transfer.steps;
  Transaction step = as_fated(transfer);
  engine::Route route;
  if (step.action == Action::reduce) {
    outcome = transport.send(transfer, step, route, {});
    if (transport.is_immediate()) traffic.events.publish(event::Landed{transfer.id});
    return Progress::finished;
  }
  outcome = prepare(traffic, transfer, transport, step, route);
  if (!outcome.done()) return Progress::finished;

  const std::vector<Span>& spans = *steps.spans;
  const Span span = spans.empty() ? Span{} : spans[steps.taken];
  if (span.waits && !steps.has_waited) return Progress::part_held;
  if (!spans.empty()) cut_to_span(step, route, spans, steps.taken);
  constexpr uint8_t signals = Transaction::remote_event | Transaction::sync_flag | Transaction::response_flag;
  if ((step.flags & signals) != 0 && steps.unanswered != 0) return Progress::unanswered;

  const bool moves_data_here = transport.is_immediate() && !span.is_event;
  if (moves_data_here) traffic.events.publish(event::StepBegins{transfer, steps.taken == 0});
  outcome = transport.send(transfer, step, route, faults_of(transfer.fate, step, span));
  if (outcome.kind == Outcome::Kind::busy) return Progress::lock_taken;
  if (!outcome.done()) return Progress::finished;
  const bool has_more = ++steps.taken < spans.size();
  const bool is_last_data = !has_more || spans[steps.taken].is_event;
  if (moves_data_here) traffic.events.publish(event::StepLanded{transfer, is_last_data});
  if (moves_data_here && is_last_data) traffic.events.publish(event::Landed{transfer.id});
  return has_more ? Progress::has_more : Progress::finished;
}

bool is_only_event_left(const Transfer::Steps& steps) {
  return steps.spans && steps.taken < steps.spans->size() && (*steps.spans)[steps.taken].is_event;
}

}  // namespace

void keep_source(JobTraffic& traffic, Transfer& transfer) try {
  const Transaction& transaction = transfer.transaction();
  Transfer::Source& source = transfer.source;
  if (std::exchange(source.is_kept, true)) return;
  source.copy.assign(source.payload.begin(), source.payload.end());
  // The poster of one that is too large for the ring waits for this.
  if (transfer.descriptor.reads_source_at_post() && transaction.pieces == 0 && source.payload.empty()) {
    source.copy.resize(transaction.length);
    if (transfer.process.space->memory().transfer(Direction::read, Address{transaction.local_offset},
                                                  transaction.length, source.copy.data()) != Reach::ok)
      doom_for_source(transfer);
  }
  source.payload = source.copy;
  if (!source.copy.empty()) traffic.events.publish(event::SourceRead{transfer});
} catch (const std::bad_alloc&) {
  fail_for_memory(traffic, transfer);
  transfer.source.payload = transfer.source.copy = {};
  doom_for_source(transfer);
}

bool release_source(JobTraffic& traffic, Transfer& transfer) try {
  const Transaction& transaction = transfer.transaction();
  if (transaction.length > released_bytes_max || transfer.fate.error) return false;
  // The poster of a buffered put may have used its source again already.
  const bool is_read = transaction.action == Action::amo || transfer.descriptor.has(Descriptor::buffered);
  if (is_read) keep_source(traffic, transfer);
  transfer.source.is_released = is_read ? !transfer.fate.error : read_source(traffic, transfer);
  transfer.source.is_kept |= transfer.source.is_released;
  return transfer.source.is_released;
} catch (const std::bad_alloc&) {
  return false;
}

Progress take_step(JobTraffic& traffic, Transfer& transfer, Transport& transport) {
  if (transfer.fate.error) transfer.result.status = *transfer.fate.error;
  Outcome outcome;
  const bool has_steps = !transfer.steps.has_failed &&
                         (!is_lost(transfer.fate) || transfer.transaction().has(Transaction::message));
  if (has_steps && traffic.is_over) {
    outcome = Outcome::failure(Cause::unreachable, Phase::source_request);
  } else if (has_steps) {
    try {
      if (const Progress progress = try_step(traffic, transfer, transport, outcome);
          progress != Progress::finished)
        return progress;
    } catch (const std::bad_alloc&) {
      outcome = fail_for_memory(traffic, transfer);
    }
  }
  // A target that has seen all the data may rightly have left before an event that was held.
  if (is_only_event_left(transfer.steps)) outcome = {};
  if (outcome.kind == Outcome::Kind::refused) {
    traffic.notices.say_folded(
        fmt::format("the system keeps the daemon out of a PE's private memory, so a transfer of PE {} fails; "
                    "allow ptrace, or use the symmetric heap",
                    raw(transfer.process.pe)));
  }
  transfer.note_outcome(outcome);
  traffic.events.publish(event::StepsEnded{transfer, outcome});
  return Progress::finished;
}

}  // namespace gnisim::daemon
