#include "nic_sim/daemon/traffic/scheduler.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "nic_sim/daemon/ensure.hpp"
#include "nic_sim/daemon/traffic/delivery.hpp"

namespace gnisim::daemon {
namespace {

faults::Subject subject_of(const Transfer& transfer, const JobTraffic& traffic) {
  const Descriptor& descriptor = transfer.descriptor;
  const Transaction& transaction = descriptor.transaction;
  return {.from = transfer.process.pe,
          .to = traffic.router.target_pe(transaction),
          .traffic = descriptor.operation.traffic(transaction),
          .unit = transaction.unit,
          .bytes = descriptor.operation.bytes,
          .operation = descriptor.operation.id,
          .attempt = descriptor.operation.attempt,
          .resends = descriptor.retransmits,
          .payload_bytes = transfer.bytes_carried(),
          .has_remote_event = transaction.has(Transaction::remote_event),
          .site = transfer.process.site(descriptor.site).get(),
          .posted = traffic.clock.read(transfer.posted),
          .is_blocking = descriptor.has(Descriptor::blocking),
          .has_local_event = descriptor.can_complete_early(),
          .to_node = transaction.target};
}

// A runtime's post that follows such a one is held with it, and has no more reason to keep its source.
bool is_held_only_at_target(const SendQueue::Entry& transfer) {
  const SendQueue::Entry* earlier = transfer.queue.must_complete_first(transfer);
  return earlier == nullptr ? transfer.fate.holds_part(faults::Part::remote)
                            : earlier->source.is_released && transfer.descriptor.has(Descriptor::marked);
}

}  // namespace

SendQueue& Scheduler::open_queue(std::shared_ptr<Process> process) {
  const auto queue = queues_.emplace(queues_.end(), std::move(process));
  open_[&*queue] = queue;
  return *queue;
}

void Scheduler::close_queue(SendQueue& queue) {
  closed_.insert(open_.extract(&queue));
  if (queue.entries().empty()) queues_.erase(closed_.extract(&queue).mapped());
}

void Scheduler::drop_if_drained(SendQueue& queue) {
  if (closed_.empty() || !queue.entries().empty() || !closed_.contains(&queue)) return;
  const Pe pe = queue.process().pe;
  queues_.erase(closed_.extract(&queue).mapped());
  on_drained_(pe);
}

void Scheduler::admit(SendQueue& queue, const RingReader::Record& record) {
  Entry& transfer = queue.add(traffic_.new_id(), record);
  const auto route = routes_.empty() ? routes_.end() : routes_.find(transfer.transaction().target);
  transfer.transport = route != routes_.end() ? route->second : &local_;
  if ((pacer_ || traffic_.is_steered() || traffic_.events.has_subscribers()) && !decide_fate(transfer))
    return queue.remove(transfer);
  ++in_flight_[raw(queue.process().pe)];
  if (!transfer.transport->is_immediate()) keep_source(traffic_, transfer);
  if (transfer.descriptor.can_complete_early() && is_held_only_at_target(transfer) &&
      release_source(traffic_, transfer))
    send_local_event(transfer);
  advance(transfer);
}

bool Scheduler::decide_fate(Entry& transfer) {
  const Descriptor& descriptor = transfer.descriptor;
  // The poster's own reading counts, so that the time which the daemon took to wake up is not added to a
  // delay.
  transfer.posted = traffic_.loop.now();
  if (descriptor.posted_ns != 0)
    transfer.posted = std::clamp(time_of(descriptor.posted_ns), traffic_.clock.origin, transfer.posted);
  const faults::Subject subject = subject_of(transfer, traffic_);
  faults::Fate& fate = transfer.fate;
  if (traffic_.is_steered() && !descriptor.has(Descriptor::repair))
    fate = traffic_.steering->decide(transfer.process, subject);
  fate.reaches_target &= !descriptor.has(Descriptor::all_or_nothing);
  transfer.ordering.may_be_passed = descriptor.is_order_optional() && fate.is_chaotic();
  traffic_.events.publish(
      event::Posted{transfer.id, subject, transfer.posted, fate.killer ? nullptr : &transfer});
  if (fate.killer) return false;
  if (const auto domain = transfer.process.domains.find(descriptor.domain);
      domain != transfer.process.domains.end() && transfer.transaction().has(Transaction::message))
    domain->second.retransmits += fate.resends;
  if (traffic_.is_steered()) traffic_.steering->attend(transfer);
  return true;
}

void Scheduler::advance(Entry& transfer) {
  static constexpr std::array stages = {&Scheduler::leave_initiator, &Scheduler::travel,
                                        &Scheduler::await_turn,      &Scheduler::land,
                                        &Scheduler::await_replies,   &Scheduler::await_completion};
  static_assert(stages.size() == raw(Transfer::Stage::completed));
  while (transfer.stage() != Transfer::Stage::completed) {
    if (!(this->*stages[raw(transfer.stage())])(transfer)) return;
    transfer.enter_next_stage();
    if (transfer.stage() < Transfer::Stage::sent || transfer.followers.empty()) continue;
    for (Entry* follower : std::exchange(transfer.followers, {})) resume_soon(*follower);
  }
  finish(transfer);
}

bool Scheduler::leave_initiator(Entry& transfer) {
  if (transfer.is_barred(Gate::rate)) return stop(transfer, Gate::rate);
  return transfer.wait != nullptr || outwait_holds(transfer, false, transfer.posted);
}

bool Scheduler::travel(Entry& transfer) {
  if (!pacer_ || transfer.responds_at) return true;
  pacer_->send(transfer, transfer.wait ? transfer.wait->end() : transfer.posted,
               [this, &transfer](ModelTime reaches_target, ModelTime responds) {
                 transfer.responds_at = responds;
                 // A program may watch the memory into which it fetches, so a fetch lands with its response.
                 set_timer(transfer, transfer.transaction().writes_local() ? responds : reaches_target);
               });
  return stop(transfer, Gate::network);
}

bool Scheduler::await_turn(Entry& transfer) {
  if (Entry* earlier = transfer.queue.must_land_first(transfer)) return stop_behind(transfer, *earlier);
  if (const auto status = transfer.queue.failure_before(transfer)) {
    transfer.fate.error = status;
    transfer.fate.reaches_target = false;
  }
  return true;
}

bool Scheduler::land(Entry& transfer) {
  Transport& transport = *transfer.transport;
  for (Progress progress{Progress::has_more}; progress != Progress::finished;) {
    if (!transport.has_room()) {
      awaiting_room_[&transport].push_back(&transfer);
      return stop(transfer, Gate::link);
    }
    switch (progress = take_step(traffic_, transfer, transport)) {
      case Progress::finished: break;
      case Progress::has_more:
        if (!transport.is_immediate()) break;
        return stop_until(transfer, Gate::turn, traffic_.loop.now());
      case Progress::lock_taken:
        return stop_until(transfer, Gate::lock, traffic_.loop.now() + lock_retry_period);
      case Progress::part_held:
        transfer.steps.has_waited = true;
        if (!outwait_holds(transfer, true, traffic_.loop.now())) return false;
        break;
      case Progress::unanswered: return stop(transfer, Gate::reply);
    }
  }
  SendQueue& queue = transfer.queue;
  if (queue.is_full() && queue.process().is_attached) queue.process().mark_ring_pending();
  queue.note_sent(transfer);
  return true;
}

bool Scheduler::await_replies(Entry& transfer) {
  if (transfer.steps.unanswered != 0) return stop(transfer, Gate::reply);
  if (!transfer.result.status.ok()) {
    transfer.queue.note_failure(transfer);
  } else if (!transfer.transport->is_immediate()) {
    traffic_.events.publish(event::Landed{transfer.id});
  }
  return true;
}

bool Scheduler::await_completion(Entry& transfer) {
  if (pacer_ && traffic_.loop.now() < *transfer.responds_at)
    return stop_until(transfer, Gate::network, *transfer.responds_at);
  // A delay that has found no part of the data to hold holds the completion.
  if (!transfer.fate.holds.empty() && !std::exchange(transfer.steps.has_waited, true) &&
      !outwait_holds(transfer, true, traffic_.loop.now()))
    return false;
  Entry* earlier = transfer.queue.must_complete_first(transfer);
  return earlier == nullptr || stop_behind(transfer, *earlier);
}

void Scheduler::finish(Entry& transfer) {
  GNISIM_ENSURE(transfer.followers.empty() && transfer.steps.unanswered == 0);
  SendQueue& queue = transfer.queue;
  complete(traffic_, transfer, transfer.chain.get());
  queue.remove(transfer);
  --in_flight_[raw(queue.process().pe)];
  drop_if_drained(queue);
}

bool Scheduler::stop(Entry& transfer, Gate gate) {
  if (transfer.stage() < Transfer::Stage::sent) keep_source(traffic_, transfer);
  transfer.queue.note_source(transfer);
  transfer.stop_at(gate);
  traffic_.events.publish(event::Stopped{transfer});
  return false;
}

bool Scheduler::stop_until(Entry& transfer, Gate gate, ModelTime time) {
  set_timer(transfer, time);
  return stop(transfer, gate);
}

bool Scheduler::stop_behind(Entry& transfer, Entry& earlier) {
  earlier.followers.push_back(&transfer);
  return stop(transfer, Gate::predecessor);
}

bool Scheduler::outwait_holds(Entry& transfer, bool are_late, ModelTime start) {
  if (transfer.fate.holds.empty()) return true;
  std::vector<Holds::Hold> holds = transfer.fate.holds;
  std::erase_if(holds, [=](const Holds::Hold& hold) { return hold.is_late() != are_late; });
  transfer.wait = traffic_.holds.wait(
      std::move(holds), start, [this, &transfer] { resume(transfer); }, herald_for(transfer));
  return transfer.wait == nullptr || stop(transfer, Gate::rule);
}

void Scheduler::set_timer(Entry& transfer, ModelTime time) {
  transfer.timer = traffic_.loop.at(time, [this, &transfer] { resume(transfer); });
}

// Waking takes time too, so a process is woken shortly before its completion.
EventLoop::Herald Scheduler::herald_for(const Entry& transfer) const {
  return [&process = transfer.process](ModelTime awake_until) {
    if (!process.is_attached) return;
    process.page().awake_until_ns = stamp_of(awake_until);
    process.wake();
  };
}

void Scheduler::resume(Entry& transfer) {
  transfer.pass();
  advance(transfer);
}

void Scheduler::resume_soon(Entry& transfer) {
  transfer.pass();
  if (ready_.empty()) ready_timer_ = traffic_.loop.after({}, [this] { advance_ready(); });
  ready_.push_back(&transfer);
}

void Scheduler::advance_ready() {
  // The number is bounded, so that no process keeps the others waiting.
  constexpr size_t transfers_per_turn = 256;
  for (size_t count = 0; count < transfers_per_turn && !ready_.empty(); ++count) {
    // It stays in the list while it advances, so that the followers that it frees need no timer.
    advance(*ready_.front());
    ready_.pop_front();
  }
  if (!ready_.empty()) ready_timer_ = traffic_.loop.after({}, [this] { advance_ready(); });
}

void Scheduler::unbar(Transfer& transfer, Gate gate) {
  transfer.unbar(gate);
  if (transfer.gate() == gate) resume_soon(static_cast<Entry&>(transfer));
}

void Scheduler::note_reply(Transfer& transfer) {
  auto& entry = static_cast<Entry&>(transfer);
  const Transport& transport = *entry.transport;
  GNISIM_ENSURE(entry.steps.unanswered != 0);
  const bool is_answered = --entry.steps.unanswered == 0 && entry.gate() == Gate::reply;
  // Those that wait for room go first, so that no later transfer takes it from them.
  for (auto& waiting = awaiting_room_[&transport]; !waiting.empty() && transport.has_room();) {
    Entry& first = *waiting.front();
    waiting.pop_front();
    resume(first);
  }
  if (is_answered) resume(entry);
}

void Scheduler::close() {
  traffic_.is_over = true;
  traffic_.holds.lift_all();
  pacer_.reset();
  for (SendQueue& queue : queues_) {
    for (Entry& transfer : queue.entries()) {
      if (transfer.gate() != Gate::network) continue;
      transfer.timer.cancel();
      resume_soon(transfer);
    }
  }
}

}  // namespace gnisim::daemon
