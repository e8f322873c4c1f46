#include "nic_sim/daemon/scheduler.hpp"

#include <fmt/format.h>

#include "nic_sim/daemon/inspector.hpp"
#include "nic_sim/daemon/router.hpp"

namespace gnisim::daemon {
namespace {

// Bounds on one turn, so that no process keeps the others waiting.
constexpr size_t descriptors_per_turn = 256;
constexpr size_t chunks_per_turn = 4096;
// A link answers in about this time at best, which is not worth a sleep.
constexpr std::chrono::microseconds link_time{200};
// More than this takes longer, and the daemons have a use for the core.
constexpr uint64_t quick_bytes_max = uint64_t{64} << 10;

// How long --check holds a post back for a program that does not wait for it, on an idle host.
constexpr std::chrono::milliseconds patience{100};

Clock::time_point patience_ends(const Flight& flight) {
  const int own_threads = static_cast<int>(flight.job().pes_on_host()) + 1;
  return flight.posted + patience * std::max(flight.job().run().crowding, crowding_now(own_threads));
}

void set_pending(const Process& process) {
  const uint32_t slot = slot_of_token(process.token);
  process.partition().fabric().header().pending[slot / 64].fetch_or(uint64_t{1} << slot % 64);
}

bool is_fenced_by_transit(const Flight& flight) {
  return flight.transaction().has(Transaction::fence) && flight.sender->has_bte_in_transit();
}

// The bytes in which a bit can flip, and which take time on the wire.
uint64_t bytes_carried(const Transaction& transaction) {
  if (transaction.action == Action::cq_write) return std::bit_width(cq_entry::Data::max) / 8;
  return transaction.action == Action::reduce ? sizeof transaction.first : transaction.program_bytes();
}

}  // namespace

bool Scheduler::pump() {
  bool worked = read_rings();
  run_networks();
  worked |= keep_appointments() || !ready_.empty();
  advance_ready();
  for (auto& [host, line] : departures_) {
    while (!line.empty() && ferry_.has_room(host)) {
      const Held flight = std::move(line.front());
      line.pop_front();
      const auto waiting = std::ssize(ready_);
      advance(flight);
      // What had to follow it can share its packet.
      const auto followers = std::stable_partition(
          ready_.begin() + waiting, ready_.end(),
          [&](const Held& next) { return next == flight || next->far_host != flight->far_host; });
      line.insert(line.end(), followers, ready_.end());
      ready_.erase(followers, ready_.end());
      worked = true;
    }
  }
  return worked;
}

Clock::time_point Scheduler::wake_time(Duration late) const {
  Clock::time_point time = agenda_.empty() ? never : agenda_.begin()->first - late;
  for (const auto& job : busy_networks_) {
    // Nothing lands sooner than a request's latency after its chunk leaves.
    const ExactTime slack((*job->run().settings.timing)[Parameter::request_latency]);
    time = std::min(time, job->run().clock.host(*job->network()->next_step() + slack) - late);
  }
  return time;
}

void Scheduler::give_warning(Duration soon) {
  if (agenda_.empty() || machine_.spare_cores() < 0) return;
  const Clock::time_point time = agenda_.begin()->first;
  const Held& flight = agenda_.begin()->second.flight;
  const Process& process = flight->process();
  const bool completes = flight->job().network() == nullptr || flight->completes_at.value_or(never) <= time;
  if (!completes || agenda_.begin()->second.next == Next::end_of_patience || !process.attached ||
      time > Clock::now() + soon || std::exchange(flight->has_warned, true))
    return;
  process.page().awake_until_ns = Duration((time + soon).time_since_epoch()).count();
  process.wake();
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

void Scheduler::drain(const Job& job) {
  for (const Job::Member& member : job.members()) {
    for (Process* process : member.processes) drain(*process);
  }
}

void Scheduler::forget(const Process& process) {
  if (const auto gone = senders_.extract(&process)) stop_awaiting(*gone.mapped(), true);
}

void Scheduler::review() {
  const auto now = Clock::now();
  // When the last ordered completion on each path was due, and is now.
  std::map<std::pair<const Sender*, NicAddress>, std::pair<Clock::time_point, Clock::time_point>> turns;
  for (auto& [time, appointment] : std::exchange(agenda_, {})) {
    Flight& flight = *appointment.flight;
    Clock::time_point due = flight.job().is_over() ? now : time;
    const auto late_delay = [&] { return flight.job().run().clock.stretched(flight.fate.late_delay()); };
    if (appointment.next != Next::end_of_patience) {
      const Duration was_late = late_delay();
      const auto release = flight.job().rules().release_time(flight.fate, flight.posted);
      due = std::min(
          due,
          std::max(now, appointment.next == Next::departure ? release : time - (was_late - late_delay())));
    }
    if (appointment.next == Next::completion && flight.is_ordered()) {
      auto& [was_due, is_due] = turns[{flight.sender.get(), flight.transaction().target}];
      // Its time was only that of the one before it.
      if (time == was_due) due = std::min(due, now + late_delay());
      due = is_due = std::max(due, is_due);
      was_due = time;
      flight.sender->last_completion[flight.transaction().target] = due;
    }
    // They may lie far ahead, for a rule that has gone.
    if (appointment.next == Next::completion && due < time)
      flight.sender->last_bte_completion = flight.sender->last_fence_completion = {};
    agenda_.emplace(due, appointment);
  }
  std::erase_if(in_network_, [this](const auto& ticketed) {
    if (ticketed.second->job().is_over()) unblock(ticketed.second);
    return ticketed.second->job().is_over();
  });
  std::erase_if(busy_networks_, [](const auto& job) { return job->is_over(); });
}

std::vector<const Flight*> Scheduler::held_flights(const Job& job) const {
  std::vector<const Flight*> flights;
  for (const auto& [process, sender] : senders_) {
    if (process->job.get() != &job) continue;
    for (const Held& flight : sender->line) flights.push_back(flight.get());
  }
  return flights;
}

bool Scheduler::read_rings() {
  bool worked = false;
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
  return worked;
}

// True if there is more to read.
bool Scheduler::read_ring(Process& process, size_t most) {
  if (process.ring.empty()) return false;
  auto& sender = senders_[&process];
  if (!sender) {
    sender = std::make_shared<Sender>();
    sender->process = process.shared_from_this();
  }
  const bool has_more = read_records(sender, most);
  // The poster goes on at the release. Until then, land the data of posts that have only a later part held.
  while (process.job->run().settings.is_in_lockstep && !ready_.empty()) advance_ready();
  process.ring.release();
  return has_more;
}

bool Scheduler::read_records(const std::shared_ptr<Sender>& sender, size_t most) {
  Process& process = *sender->process;
  RingReader::Record record;
  for (; most != 0; --most) {
    if (process.is_killed || (sender->is_full() && process.attached)) return false;
    const auto result = process.ring.peek(record);
    if (result == RingReader::Result::empty) return false;
    const Descriptor& descriptor = record.descriptor;
    const bool carries_put = descriptor.transaction.action == Action::put &&
                             descriptor.payload_bytes == descriptor.transaction.payload_bytes();
    if (result == RingReader::Result::corrupt || descriptor.kind >= Descriptor::Kind::padding ||
        descriptor.source_events > 2 || !is_well_formed(descriptor.transaction, process.partition().chip()) ||
        (descriptor.payload_bytes != 0 && !carries_put)) {
      process.job->end_damaged(process.pe);
      return false;
    }
    take(sender, record);
    process.ring.consume();
  }
  return true;
}

void Scheduler::take(const std::shared_ptr<Sender>& sender, const RingReader::Record& record) {
  Process& process = *sender->process;
  const Descriptor& descriptor = record.descriptor;
  switch (descriptor.kind) {
    case Descriptor::Kind::retire: return process.job->rules().retire(process, descriptor.operation.id);
    case Descriptor::Kind::hurry: return stop_awaiting(*sender, true);
    case Descriptor::Kind::settle:
      if (Inspector* inspector = process.job->observers().inspector())
        inspector->checker().settle(process.token, descriptor.serial, descriptor.digest,
                                    process.site(descriptor.site));
      return;
    default: return admit(sender, record);
  }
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
  Job& job = flight.job();
  const bool is_paced = job.network() != nullptr;
  if (is_paced || !job.rules().empty() || job.run().settings.is_observed()) decide_fate(flight);
  if (flight.fate.killer) return;
  ++job.member(flight.process().pe).in_flight;
  if (Inspector* inspector = job.observers().inspector()) inspector->note_post(machine_, flight);

  if (const Nic* target = machine_.nic(flight.transaction().target)) flight.far_host = target->far_host();
  const auto blockers = sender->blockers_of(flight.descriptor);
  const bool is_free = blockers.empty() && flight.fate.holds.empty() && sender->held_completions == 0 &&
                       !is_paced && !flight.awaits_program && !flight.far_host &&
                       !is_fenced_by_transit(flight);
  if (is_free && carrier_.land(flight) == Carrier::Progress::landed) {
    Carrier::complete(flight);
  } else {
    hold(std::move(flight), blockers);
  }
}

void Scheduler::decide_fate(Flight& flight) const {
  Process& process = flight.process();
  Job& job = *process.job;
  const Descriptor& descriptor = flight.descriptor;
  const Transaction& transaction = descriptor.transaction;
  const Operation& operation = descriptor.operation;
  // The poster's own reading, so that the time which the daemon took to wake up is not added to a delay.
  flight.posted = Clock::now();
  if (descriptor.posted_ns != 0)
    flight.posted =
        std::clamp(Clock::time_point(Duration(descriptor.posted_ns)), job.run().clock.origin, flight.posted);
  const faults::Subject subject{
      .from = process.pe,
      .to = target_pe(machine_, transaction),
      .traffic = operation.traffic(transaction),
      .unit = transaction.unit,
      .bytes = operation.bytes,
      .operation = operation.id,
      .attempt = operation.attempt,
      .resends = descriptor.retransmits,
      .payload_bytes = bytes_carried(transaction),
      .has_remote_event = transaction.has(Transaction::remote_event),
      .site = process.site(descriptor.site).get(),
      .is_blocking = descriptor.has(Descriptor::blocking),
      .has_local_event = descriptor.has(Descriptor::local_event) && transaction.unit == Unit::bte};
  if (!descriptor.has(Descriptor::repair))
    flight.fate = job.rules().decide(process, subject, descriptor.site, flight.posted);
  flight.fate.reaches_target &= !descriptor.has(Descriptor::all_or_nothing);
  if (job.observers().wants_transfers()) flight.ticket = job.observers().note_post(subject, flight.posted);
  if (const auto domain = process.domains.find(descriptor.domain);
      domain != process.domains.end() && transaction.has(Transaction::message))
    domain->second.retransmits += flight.fate.resends;
}

void Scheduler::hold(Flight&& flight, std::span<const Held> blockers) {
  const auto held = std::make_shared<Flight>(std::move(flight));
  Sender& sender = *held->sender;
  Carrier::keep_payload(*held);
  sender.join_line(held);
  held->blockers = blockers.size() + (held->awaits_program ? 2 : 1);
  for (const Held& blocker : blockers) blocker->followers.push_back(held);
  if (held->awaits_program) {
    if (!std::exchange(sender.is_patience_running, true))
      appoint(held, Next::end_of_patience, held->posted + patience);
    sender.awaiting_program.push_back(held);
    // Or it could never hear that the program waits.
    if (sender.is_full()) stop_awaiting(sender, true);
  }
  if (held->fate.holds.empty()) return depart(held, held->posted);
  held->job().rules().settle_rates(
      held->fate, bytes_carried(held->transaction()), held->posted, [this, held] {
        const Clock::time_point release = held->job().rules().release_time(held->fate, held->posted);
        release == held->posted ? depart(held, release) : appoint(held, Next::departure, release);
      });
}

void Scheduler::stop_awaiting(Sender& sender, bool has_program_waited) {
  std::set<SiteId> sites;
  for (const Held& flight : std::exchange(sender.awaiting_program, {})) {
    if (!has_program_waited && sites.insert(flight->descriptor.site).second)
      flight->job().observers().inspector()->note_never_awaited(*flight);
    flight->awaits_program = false;
    unblock(flight);
  }
}

// A sender has one such appointment at a time, since a program that waits often would wake the daemon for
// each.
void Scheduler::check_patience(Sender& sender) {
  const Held oldest = sender.awaiting_program.empty() ? nullptr : sender.awaiting_program.front();
  const auto now = Clock::now();
  const auto end = oldest && !oldest->job().is_over() ? patience_ends(*oldest) : now;
  sender.is_patience_running = now < end;
  // The crowd may leave before the end.
  sender.is_patience_running ? appoint(oldest, Next::end_of_patience, std::min(end, now + patience))
                             : stop_awaiting(sender, false);
}

void Scheduler::appoint(const Held& flight, Next next, Clock::time_point time) {
  agenda_.emplace(time, Appointment{next, flight});
}

bool Scheduler::keep_appointments() {
  if (agenda_.empty()) return false;
  const auto now = Clock::now();
  size_t kept = 0;
  for (; kept < descriptors_per_turn && !agenda_.empty() && agenda_.begin()->first <= now; ++kept) {
    const auto due = agenda_.extract(agenda_.begin());
    const Held& flight = due.mapped().flight;
    switch (due.mapped().next) {
      case Next::departure: depart(flight, due.key()); break;
      case Next::landing: unblock(flight); break;
      case Next::completion:
        --flight->sender->held_completions;
        Carrier::complete(*flight);
        if (flight->job().network() != nullptr)
          flight->job().run().punctuality.note(due.key() - flight->posted, Clock::now() - due.key());
        break;
      case Next::end_of_patience: check_patience(*flight->sender);
    }
  }
  return kept != 0;
}

void Scheduler::depart(const Held& flight, Clock::time_point time) {
  Job& job = flight->job();
  if (job.network() == nullptr || job.is_over()) return unblock(flight);
  const Transaction& transaction = flight->transaction();
  const Process& process = flight->process();
  job.network()->post(
      {++last_ticket_, process.pe, process.nic.address(), transaction.target, transaction.action,
       transaction.unit, transaction.order == Order::strict, bytes_carried(transaction)},
      job.run().clock.exact(time));
  in_network_[last_ticket_] = flight;
  busy_networks_.insert(process.job);
}

void Scheduler::run_networks() {
  for (const auto& job : busy_networks_) {
    NetworkTiming& network = *job->network();
    const ProgramClock& clock = job->run().clock;
    const ExactTime now = clock.exact(Clock::now());
    for (size_t steps = 0; steps < chunks_per_turn && network.next_step().value_or(ExactTime::max()) <= now;
         ++steps) {
      const auto passage = network.step();
      if (!passage) continue;
      const Held flight = std::move(in_network_.extract(passage->ticket).mapped());
      flight->completes_at = clock.host(passage->completes);
      // A program may watch the memory into which it fetches.
      appoint(
          flight, Next::landing,
          flight->transaction().writes_local() ? *flight->completes_at : clock.host(passage->reaches_target));
    }
  }
  std::erase_if(busy_networks_, [](const auto& job) { return !job->network()->next_step(); });
}

void Scheduler::unblock(const Held& flight) {
  if (--flight->blockers == 0) ready_.push_back(flight);
}

void Scheduler::advance_ready() {
  for (size_t turns = std::min(ready_.size(), descriptors_per_turn); turns != 0; --turns) {
    const Held flight = std::move(ready_.front());
    ready_.pop_front();
    flight->far_host ? departures_[*flight->far_host].push_back(flight) : advance(flight);
  }
}

void Scheduler::advance(const Held& flight) {
  // A rule may have been removed while the flight waited behind another.
  if (!flight->fate.holds.empty()) flight->job().rules().release_time(flight->fate, flight->posted);
  const Carrier::Progress progress =
      is_fenced_by_transit(*flight) ? Carrier::Progress::lock_taken : carrier_.land(*flight);
  const Duration late = flight->fate.holds.empty()
                            ? Duration{}
                            : flight->job().run().clock.stretched(flight->fate.late_delay());
  if (progress == Carrier::Progress::has_more) return ready_.push_back(flight);
  if (progress != Carrier::Progress::landed) {
    flight->blockers = 1;
    return appoint(flight, Next::landing,
                   Clock::now() + (progress == Carrier::Progress::must_wait ? late : lock_retry_period));
  }
  // What had no part to hold has its completion held.
  if (late != Duration{} && !flight->has_waited)
    flight->completes_at = std::max(flight->completes_at.value_or(Clock::time_point()), Clock::now()) + late;
  if (!flight->far_host || !flight->transaction().has(Transaction::fence)) leave_line(*flight);
  if (!flight->far_host) return complete_in_turn(flight);
  flight->sender->in_transit[*flight->far_host].push_back(flight);
  if (machine_.spare_cores() > 0 && flight->transaction().payload_bytes() <= quick_bytes_max)
    flight->process().page().awake_until_ns = Duration((Clock::now() + link_time).time_since_epoch()).count();
  end_transits(*flight);
}

void Scheduler::leave_line(Flight& flight) {
  Sender& sender = *flight.sender;
  if (sender.is_full() && sender.process->attached) set_pending(*sender.process);
  sender.leave_line(flight);
  for (const Held& follower : std::exchange(flight.followers, {})) unblock(follower);
}

void Scheduler::end_transits(const Flight& one) {
  for (auto& line = one.sender->in_transit[*one.far_host]; !line.empty() && line.front()->replies_due == 0;
       line.pop_front()) {
    const Held& flight = line.front();
    // Other hosts must wait for a fence too.
    if (flight->transaction().has(Transaction::fence)) leave_line(*flight);
    if (flight->ticket != 0 && flight->status.ok()) flight->job().observers().note_landing(flight->ticket);
    complete_in_turn(flight);
  }
}

// Traffic that lands in order completes in order too, and so does that around a fence.
void Scheduler::complete_in_turn(const Held& flight) {
  Sender& sender = *flight->sender;
  if (flight->is_ordered()) {
    if (sender.held_completions != 0)
      flight->completes_at = std::max(flight->completes_at.value_or(Clock::now()),
                                      sender.last_completion[flight->transaction().target]);
    if (flight->completes_at) sender.last_completion[flight->transaction().target] = *flight->completes_at;
  }
  if (flight->transaction().unit == Unit::bte) {
    const bool is_fence = flight->transaction().has(Transaction::fence);
    if (const auto turn = is_fence ? sender.last_bte_completion : sender.last_fence_completion;
        turn && sender.held_completions != 0)
      flight->completes_at = std::max(flight->completes_at, turn);
    sender.last_bte_completion = std::max(sender.last_bte_completion, flight->completes_at);
    if (is_fence) sender.last_fence_completion = flight->completes_at;
  }
  if (!flight->completes_at || flight->job().is_over()) return Carrier::complete(*flight);
  ++sender.held_completions;
  appoint(flight, Next::completion, *flight->completes_at);
}

}  // namespace gnisim::daemon
