#include "nic_sim/daemon/scheduler.hpp"

#include <fmt/core.h>

#include "nic_sim/daemon/error_events.hpp"
#include "nic_sim/daemon/log.hpp"
#include "nic_sim/daemon/router.hpp"
#include "nic_sim/engine/engine.hpp"
#include "nic_sim/model/mailbox.hpp"

namespace gnisim::daemon {

using engine::Outcome;

namespace {

// Bounds on one turn, so that no process and no large transfer keeps the others waiting.
constexpr size_t descriptors_per_turn = 256;
constexpr uint64_t bte_slice_bytes = uint64_t{4} << 20;
// Past either of these a process's ring is left to fill, which makes it wait.
constexpr size_t held_flights_max = 16384;
constexpr uint64_t held_bytes_max = uint64_t{256} << 20;
constexpr std::chrono::microseconds lock_retry_period{100};

void set_pending(const Process& process) {
  const uint32_t slot = slot_of_token(process.token);
  process.partition().fabric().header().pending[slot / 64].fetch_or(uint64_t{1} << slot % 64);
}

// Operation ids are a process's own, and a PE may have several processes.
uint64_t job_wide_id(const Process& process, uint64_t operation) {
  return operation == 0 ? 0 : uint64_t{process.token} << 32 ^ operation;
}

}  // namespace

// What the initiator hears of one post, or of a whole chain.
struct Scheduler::Completion {
  uint32_t unfinished = 1;
  Status status;
  bool remote_overrun = false;
  // Of the last link, which says where the entries go.
  Descriptor descriptor;
};

struct Scheduler::Flight {
  std::shared_ptr<Sender> sender;
  Descriptor descriptor;
  std::vector<uint64_t> offsets;
  // In the ring at first; in `kept_payload` once the flight is held.
  std::span<std::byte> payload;
  std::vector<std::byte> kept_payload;
  std::shared_ptr<Completion> chain;
  faults::Fate fate;
  Status status;
  bool remote_overrun = false;
  bool found_lock_taken = false;
  uint64_t bytes_moved = 0;
  // Its delay, and the earlier flights that it must follow.
  size_t blockers = 0;
  std::vector<std::shared_ptr<Flight>> followers;
  std::list<std::shared_ptr<Flight>>::iterator place_in_line;
};

struct Scheduler::Sender {
  std::shared_ptr<Process> process;
  // Its held flights, oldest first.
  std::list<std::shared_ptr<Flight>> line;
  uint64_t held_bytes = 0;
  uint64_t held_fences = 0;
  std::shared_ptr<Completion> open_chain;

  bool is_full() const { return line.size() >= held_flights_max || held_bytes >= held_bytes_max; }

  std::vector<std::shared_ptr<Flight>> blockers_of(const Transaction& later) const {
    std::vector<std::shared_ptr<Flight>> blockers;
    const bool behind_fence = later.unit == Unit::bte && (held_fences != 0 || later.has(Transaction::fence));
    if (later.order == Order::none && !behind_fence) return blockers;
    // A fence stays in line until all before it have landed, so that later ones find it there.
    bool fenced = later.has(Transaction::fence);
    // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot parse this library's reverse view
    for (auto held = line.rbegin(); held != line.rend(); ++held) {
      const Transaction& earlier = (*held)->descriptor.transaction;
      if (earlier.unit != later.unit) continue;
      fenced |= earlier.has(Transaction::fence);
      const bool ordered = later.order != Order::none && earlier.order != Order::none &&
                           earlier.target == later.target && must_follow(later, earlier);
      if (fenced || ordered) blockers.push_back(*held);
      // That one follows all that this one would have to.
      const bool same_place = earlier.remote_offset == later.remote_offset &&
                              earlier.length == later.length && later.pieces == 0 &&
                              !later.has(Transaction::sync_flag);
      if (ordered && !behind_fence && earlier.order == later.order &&
          (later.order != Order::per_address || same_place))
        break;
    }
    return blockers;
  }
};

Scheduler::Scheduler(Machine& machine, Collectives& collectives, Timers timers)
    : machine_(machine), collectives_(collectives), timers_(std::move(timers)) {}

Scheduler::~Scheduler() = default;

bool Scheduler::pump() {
  bool worked = !ready_.empty();
  for (const Partition* partition : machine_.partitions()) {
    auto& pending = partition->fabric().header().pending;
    for (uint32_t word = 0; word * 64 < partition->process_slots_used(); ++word) {
      if (pending[word].load(std::memory_order_relaxed) == 0) continue;
      for (uint64_t bits = pending[word].exchange(0); bits != 0; bits &= bits - 1) {
        Process* process = partition->process_at(word * 64 + std::countr_zero(bits));
        if (process != nullptr && read_ring(*process, descriptors_per_turn)) set_pending(*process);
        worked = true;
      }
    }
  }
  for (size_t turns = std::min(ready_.size(), descriptors_per_turn); turns != 0; --turns) {
    const auto flight = std::move(ready_.front());
    ready_.pop_front();
    advance(flight);
  }
  return worked;
}

bool Scheduler::prepare_to_sleep() const {
  for (const Partition* partition : machine_.partitions()) {
    FabricHeader& header = partition->fabric().header();
    header.daemon_asleep.store(1);
    for (uint32_t word = 0; word * 64 < partition->process_slots_used(); ++word) {
      if (header.pending[word].load() != 0) return false;
    }
  }
  return ready_.empty();
}

void Scheduler::wake_up() const {
  for (const Partition* partition : machine_.partitions())
    partition->fabric().header().daemon_asleep.store(0, std::memory_order_relaxed);
}

void Scheduler::drain(Process& process) { read_ring(process, ring_bytes / sizeof(Descriptor)); }

void Scheduler::forget(const Process& process) { senders_.erase(&process); }

// True if there is more to read.
bool Scheduler::read_ring(Process& process, size_t most) {
  if (process.ring.empty()) return false;
  auto& sender = senders_[&process];
  if (!sender) {
    sender = std::make_shared<Sender>();
    sender->process = process.shared_from_this();
  }
  RingReader::Record record;
  for (; most != 0; --most) {
    if (sender->is_full() && process.attached) return false;
    const auto result = process.ring.peek(record);
    if (result == RingReader::Result::empty) return false;
    const Descriptor& descriptor = record.descriptor;
    const bool carries_put = descriptor.transaction.action == Action::put &&
                             descriptor.payload_bytes == descriptor.transaction.payload_bytes();
    if (result == RingReader::Result::corrupt || descriptor.kind > Descriptor::Kind::retire ||
        descriptor.source_events > 2 || !is_well_formed(descriptor.transaction, process.partition().chip()) ||
        (descriptor.payload_bytes != 0 && !carries_put)) {
      log_warning(
          fmt::format("PE {} of job {} has overwritten the memory that it shares with its NIC, and is "
                      "killed; look for a stray pointer",
                      raw(process.pe), raw(process.job->id())));
      process.kill();
      return false;
    }
    if (descriptor.kind == Descriptor::Kind::retire) {
      process.job->injector().retire(job_wide_id(process, descriptor.operation.id));
    } else {
      admit(sender, record);
    }
    process.ring.consume();
  }
  return true;
}

void Scheduler::admit(const std::shared_ptr<Sender>& sender, const RingReader::Record& record) {
  Flight flight;
  flight.sender = sender;
  flight.descriptor = record.descriptor;
  flight.payload = record.payload;
  if (!record.offsets.empty()) {
    // A copy, so that they cannot change between the bounds check and the move.
    flight.offsets.resize(record.descriptor.transaction.pieces);
    std::memcpy(flight.offsets.data(), record.offsets.data(), record.offsets.size());
  }
  if (record.descriptor.kind == Descriptor::Kind::link) {
    if (!sender->open_chain) sender->open_chain = std::make_shared<Completion>();
    flight.chain = sender->open_chain;
    ++flight.chain->unfinished;
  } else if (sender->open_chain) {
    flight.chain = std::exchange(sender->open_chain, nullptr);
    flight.chain->descriptor = record.descriptor;
  }
  ++sender->process->job->member(sender->process->pe).in_flight;
  decide_fate(flight);

  const auto blockers = sender->blockers_of(flight.descriptor.transaction);
  if (blockers.empty() && flight.fate.delay == Duration{} && attempt(flight)) {
    finish(flight);
  } else {
    hold(std::move(flight), blockers);
  }
}

void Scheduler::decide_fate(Flight& flight) const {
  Process& process = *flight.sender->process;
  faults::Injector& injector = process.job->injector();
  if (injector.empty()) return;
  const Transaction& transaction = flight.descriptor.transaction;
  const Operation& operation = flight.descriptor.operation;
  flight.fate = injector.decide({process.pe, target_pe(machine_, transaction), operation.traffic(transaction),
                                 transaction.unit, operation.bytes, job_wide_id(process, operation.id),
                                 operation.attempt});
  // Rules hit a library's first try only, so a mailbox's resend goes through.
  if (flight.fate.error && flight.descriptor.retransmits != 0 &&
      is_recoverable(process.partition().chip(), *flight.fate.error)) {
    flight.fate.error.reset();
    if (const auto domain = process.domains.find(flight.descriptor.domain); domain != process.domains.end())
      ++domain->second.retransmits;
  }
}

void Scheduler::hold(Flight&& flight, std::span<const std::shared_ptr<Flight>> blockers) {
  const auto held = std::make_shared<Flight>(std::move(flight));
  Sender& sender = *held->sender;
  const Transaction& transaction = held->descriptor.transaction;
  held->kept_payload.assign(held->payload.begin(), held->payload.end());
  // FMA reads its source during the post, and the poster waits until we have.
  if (transaction.action == Action::put && transaction.unit == Unit::fma && transaction.pieces == 0 &&
      held->payload.empty()) {
    held->kept_payload.resize(transaction.length);
    if (sender.process->memory().transfer(Direction::read, Address{transaction.local_offset},
                                          transaction.length, held->kept_payload.data()) != Reach::ok) {
      held->fate.error =
          status_for(sender.process->partition().chip(), Cause::no_page, Stage::source_request);
    }
  }
  held->payload = held->kept_payload;
  held->place_in_line = sender.line.insert(sender.line.end(), held);
  sender.held_bytes += held->kept_payload.size();
  sender.held_fences += transaction.has(Transaction::fence) ? 1 : 0;

  held->blockers = blockers.size() + 1;
  for (const auto& blocker : blockers) blocker->followers.push_back(held);
  if (held->fate.delay == Duration{}) return unblock(held);
  timers_(held->fate.delay, [this, weak = std::weak_ptr(held)] {
    if (const auto due = weak.lock()) unblock(due);
  });
}

void Scheduler::unblock(const std::shared_ptr<Flight>& flight) {
  if (--flight->blockers == 0) ready_.push_back(flight);
}

void Scheduler::advance(const std::shared_ptr<Flight>& flight) {
  if (!attempt(*flight)) {
    if (!flight->found_lock_taken) return ready_.push_back(flight);
    return timers_(lock_retry_period, [this, flight] { ready_.push_back(flight); });
  }
  Sender& sender = *flight->sender;
  if (sender.is_full() && sender.process->attached) set_pending(*sender.process);
  sender.line.erase(flight->place_in_line);
  sender.held_bytes -= flight->kept_payload.size();
  sender.held_fences -= flight->descriptor.transaction.has(Transaction::fence) ? 1 : 0;
  finish(*flight);
  for (const auto& follower : std::exchange(flight->followers, {})) unblock(follower);
}

bool Scheduler::attempt(Flight& flight) {
  const Process& process = *flight.sender->process;
  const Chip chip = process.partition().chip();
  Transaction& transaction = flight.descriptor.transaction;
  if (flight.fate.error) {
    flight.status = *flight.fate.error;
    if (!transaction.has(Transaction::message)) return true;
    // The mailbox must still learn where the next message lies.
    transaction.second |= mailbox::Lost::of(1);
    transaction.flags &= ~Transaction::remote_event;
  }
  const Outcome outcome = carry_out(flight);
  flight.found_lock_taken = outcome.kind == Outcome::Kind::busy;
  if (flight.found_lock_taken || (outcome.done() && flight.bytes_moved < transaction.length)) return false;
  if (outcome.kind == Outcome::Kind::refused) {
    log_warning(
        fmt::format("the system keeps the daemon out of a PE's private memory, so a transfer of PE {} fails; "
                    "allow ptrace, or use the symmetric heap",
                    raw(process.pe)));
  }
  if (!outcome.done() && flight.status.ok())
    flight.status = status_for(chip, outcome.kind == Outcome::Kind::failed ? outcome.cause : Cause::no_page,
                               outcome.stage);
  flight.remote_overrun = outcome.remote_overrun;
  return true;
}

Outcome Scheduler::carry_out(Flight& flight) {
  Process& process = *flight.sender->process;
  Transaction step = flight.descriptor.transaction;
  // Its nodes may be another job's by now.
  if (process.job->is_over()) return Outcome::failure(Cause::unreachable, Stage::source_request);
  if (step.action == Action::reduce) {
    flight.bytes_moved = step.length;
    return collectives_.join(process, step);
  }
  engine::Route route;
  route.offsets = flight.offsets.empty() ? nullptr : flight.offsets.data();
  if (const Outcome found = find_route(machine_, process, step, flight.payload, route); !found.done())
    return found;
  if (step.unit == Unit::bte && step.length > bte_slice_bytes) {
    if (const Outcome checked = engine::check(step, route); !checked.done()) return checked;
    step.local_offset += flight.bytes_moved;
    step.remote_offset += flight.bytes_moved;
    step.length -= flight.bytes_moved;
    if (step.length > bte_slice_bytes) {
      step.length = bte_slice_bytes;
      step.flags &= ~Transaction::remote_event;
    }
  }
  const Outcome outcome = engine::carry_out(step, route);
  if (outcome.done()) flight.bytes_moved += step.length;
  if (outcome.fired_channel) process.partition().find_queue(route.queue->id)->fire_channel();
  return outcome;
}

void Scheduler::finish(Flight& flight) {
  Process& process = *flight.sender->process;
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
