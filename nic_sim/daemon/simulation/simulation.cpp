#include "nic_sim/daemon/simulation/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>

#include "nic_sim/host/futex.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;
using State = Thread::State;

// About what a hand-over really takes, so that a polling loop lasts about as long as in real time.
constexpr Duration hand_over_time = 5us;
// A process can scribble over the clock. This keeps sums of times from overflowing.
constexpr Duration longest_turn = 1h;
// Slow motion holds a job back only between turns.
constexpr Duration longest_timed_turn = 10us;

}  // namespace

Simulation::Simulation(SimulatedLoop& loop, JobTraffic& traffic, Rings& rings, const ProtectionDomain& domain,
                       SimulatedTime& time, uint32_t pes, const Terms& terms, faults::Recording replayed)
    : loop_(loop),
      traffic_(traffic),
      rings_(rings),
      domain_(domain),
      time_(time),
      terms_(terms),
      order_(terms.seed, terms.is_calm || is_timed()),
      script_(std::move(replayed)),
      attendance_(pes, terms.are_exits_reported),
      holder_watch_(traffic.host_loop, terms.is_hasty, std::bind_front(&Simulation::take_stall, this),
                    [this] { return meter_.are_all_stopped(); }),
      meter_(
          traffic.host_loop, time, pes, [this] { return phase(); },
          [this] {
            if (meter_.is_frozen()) time_.is_debugged = true;
            judge_idleness(holder_ != nullptr);
            advance();
          }),
      deadlock_judge_(time),
      last_progress_(loop.now()),
      released_at_(traffic.host_loop.now()),
      released_time_(loop.now()) {
  time_.origin_ns = time_.now_ns = stamp_of(loop_.now());
  time_.is_debugged = terms.has_debugger;
  domain.fabric().header().is_simulated = true;
  traffic_.events.subscribe(*this);
}

// ---- Who takes part ----

void Simulation::add(const Process& process) {
  attendance_.add(process);
  meter_.add(process.pid);
  await_with_patience();
}

void Simulation::remove(const Process& process) {
  const auto& seats = process.page().seats;
  const bool has_failed =
      attendance_.number_of(process) == 0 &&
      std::none_of(seats.begin(), seats.end(), [](const Seat& seat) { return seat.is_exiting.load(); });
  // A PE under a debugger does not tell of its crash, which is a step of the run that it replays.
  if (has_failed && time_.is_debugged && script_.is_replaying()) note_failure(process, false);
  if (has_failed && !terms_.keeps_going)
    close_script(fmt::format("at which PE {} has gone", raw(process.pe)));
  if (holder_ != nullptr && holder_->process == &process) end_turn(true);
  if (settling_ != nullptr && settling_->process == &process) {
    settling_ = nullptr;
    holder_watch_.rest();
  }
  for (Thread* thread : threads_.of_process(process.token)) threads_.remove(*thread);
  attendance_.remove(process);
  meter_.remove(process.pid);
  meter_.note_progress();
  await_with_patience();
  // The job is still giving back what the process held.
  next_advance_ = traffic_.host_loop.after({}, [this] { advance(); });
}

void Simulation::note_exit(Pe pe) {
  attendance_.note_exit(pe);
  for (const State state : {State::waiting, State::running, State::outside}) {
    for (Thread* thread : threads_.in(state)) threads_.wake(*thread);
  }
  deadlock_judge_.note_change(loop_.now());
  await_with_patience();
  advance();
}

const char* Simulation::what_holds(const Process& process, uint32_t seat) const {
  const Thread* found = threads_.at_seat(process, seat);
  if (found == nullptr) return nullptr;
  const Thread& thread = *found;
  if (thread.is_paused) return "standing still for a pause";
  return thread.state == State::ready && thread.has_woken && thread.has(Seat::in_barrier)
             ? "past the barrier, and waiting for its turn"
             : nullptr;
}

// ---- The end of a turn ----

void Simulation::catch_up() {
  if (holder_ != nullptr)
    loop_.skip_to(std::clamp(time_of(time_.now_ns), loop_.now(), loop_.now() + longest_turn));
}

void Simulation::hear(const Process& process) {
  const uint32_t seats = std::min<uint32_t>(process.page().hazards_used, hazard_slots);
  for (uint32_t index = 0; index < seats; ++index) {
    const Seat& seat = process.page().seats[index];
    const uint32_t asks = seat.asks;
    Thread* thread = asks != seat.grants ? thread_at(process, index) : nullptr;
    if (thread != nullptr && std::exchange(thread->asks, asks) != asks) take_request(*thread);
  }
  if (process.page().has_posts_out_of_turn.exchange(false)) {
    lose_exactness(process.pe,
                   "has posted from a signal handler, or from a thread beyond those that take turns");
    rings_.drain(process);
  }
  advance();
}

// Null if the seat has been scribbled over.
Thread* Simulation::thread_at(const Process& process, uint32_t index) {
  if (Thread* seated = threads_.at_seat(process, index)) return seated;
  Thread* thread = threads_.add(
      {process.pe, attendance_.number_of(process), process.page().seats[index].ordinal}, process, index);
  if (thread == nullptr) return nullptr;
  thread->asks = thread->seat().grants;
  thread->is_founder = attendance_.note_thread(process) && attendance_.processes_of(process.pe) == 1;
  thread->is_founder |= thread->seat().is_library_thread;
  await_with_patience();
  return thread;
}

void Simulation::take_request(Thread& thread) {
  Seat& seat = thread.seat();
  const Seat::Request request = seat.request;
  // Reading the ring may ring the bell.
  thread.last_bell = thread.bell();
  // A thread that comes back as soon as its news has come has been spinning.
  seat.has_spun = &thread == settling_;
  if (&thread == settling_) {
    settling_ = nullptr;
    holder_watch_.rest();
    lose_patience(thread.name.pe);
  }
  if (&thread == holder_ && forced(faults::Choice::Kind::take_away) != nullptr)
    take_away(0, "has run in real time");
  if (&thread == holder_) {
    if (thread.has(Seat::spinning) && time_of(seat.idle_since_ns) != thread.idle_since && !thread.has_news) {
      lose_exactness(thread.name.pe, "has spun on memory that no transfer has written");
      lose_patience(thread.name.pe);
    }
    end_turn();
    follow_request(thread);
    // A thread does not wait for us to hear that it meets, so the end of its meeting may have overwritten
    // that.
    if (is_exact_ && (request == Seat::Request::meet || request == Seat::Request::met))
      threads_.enter(thread, thread.asks - seat.grants > 1 ? State::met : State::meeting);
    if (request == Seat::Request::yield && choice_.rest != Duration{} && !is_timed()) {
      thread.until = std::max(thread.until, loop_.now() + choice_.rest);
      threads_.enter(thread, thread.state);
    }
  } else if (thread.state == State::meeting) {
    threads_.enter(thread, State::met);
  } else {
    if (thread.state != State::outside) lose_exactness(thread.name.pe, "has had a signal");
    threads_.enter(thread, State::back);
  }
  if (request != Seat::Request::leave) return;
  seat.grants = thread.asks;
  futex_wake_all(seat.grants);
  threads_.remove(thread);
}

void Simulation::follow_request(Thread& thread) {
  using enum Seat::Request;
  const Seat& seat = thread.seat();
  const Seat::Request request = seat.request;
  thread.traits = seat.traits;
  thread.last_turn = loop_.now();
  thread.until = std::min(time_of(seat.until_ns), loop_.now() + faults::time_max);
  thread.idle_since = std::clamp(time_of(seat.idle_since_ns), traffic_.clock.origin, loop_.now());
  thread.has_woken = request == sleep || request == wake;
  threads_.enter(thread,
                 request == wait ? State::waiting : (request == meet ? State::meeting : State::sleeping));
  if (request == wait && thread.has_news) threads_.wake(thread);
  if (thread.has(Seat::awaits_alarm)) lose_exactness(thread.name.pe, "spins while an alarm is set");
}

void Simulation::end_turn(bool is_last) {
  catch_up();
  Thread& holder = *std::exchange(holder_, nullptr);
  holder_watch_.rest();
  const auto is_this_turn = [this](const std::atomic<uint32_t>& mark) {
    return mark == static_cast<uint32_t>(turn_);
  };
  if (is_this_turn(time_.news_for_all)) threads_.wake_all();
  time_.news_for_node.take_each(domain_.fabric().shape().nodes, [this](uint32_t node) {
    for (Thread* thread : threads_.on_node(node)) threads_.note_landing(*thread);
  });
  // A waiting thread has seen what it has written itself, but not what the daemon now does with its posts.
  holder.has_news = false;
  if (holder.process->is_attached) rings_.drain(*holder.process);

  const bool is_progress = is_last || is_this_turn(time_.progress);
  meter_.count(loop_.now() - turn_begun_ + hand_over_time);
  if (is_progress || is_this_turn(time_.change)) deadlock_judge_.note_change(loop_.now());
  if (is_progress) {
    meter_.note_progress();
    last_progress_ = loop_.now();
    doubted_since_.reset();
  }
  const Dice step =
      Dice(holder.seat().print).about(raw(holder.name.pe)).about(holder.name.thread).about(elapsed().count());
  if (!script_.note_step(step.bits(), is_progress)) {
    const SharedSite& site = holder.process->site(holder.seat().site);
    diverge(fmt::format("which is a turn of PE {}{}", raw(holder.name.pe),
                        site ? " that has reached " + site->place : ""));
  }
  if (!is_timed()) loop_.skip_to(loop_.now() + hand_over_time);
}

void Simulation::tell_of_landing(Pe pe) {
  for (Thread* thread : threads_.of_pe(pe)) threads_.note_landing(*thread);
}

void Simulation::hear_bells() {
  const Fabric& fabric = domain_.fabric();
  fabric.header().rung.take_each(fabric.shape().processes, [&](uint32_t slot) {
    if (slot >= fabric.shape().processes) return;
    for (Thread* thread : threads_.of_process(fabric.process(slot).token)) {
      if (thread->state == State::waiting && thread->bell() != thread->last_bell) threads_.wake(*thread);
    }
  });
}

void Simulation::on(const event::Posted& posted, ModelTime time) {
  const uint64_t offset = posted.transfer != nullptr ? posted.transfer->transaction().remote_offset : 0;
  under_way_.emplace_hint(under_way_.end(), posted.id,
                          UnderWay{posted.subject.from, posted.subject.to, time,
                                   Dice(offset).about(raw(posted.subject.to)).bits()});
}

void Simulation::on(const event::StepLanded& step, ModelTime time) {
  on(event::Landed{step.transfer.id}, time);
}

void Simulation::on(const event::Landed& landed, ModelTime /*time*/) {
  if (const auto found = under_way_.find(landed.id); found != under_way_.end())
    tell_of_landing(found->second.to);
}

void Simulation::on(const event::Completed& completed, ModelTime time) {
  const auto done = under_way_.extract(completed.id);
  if (!done) return;
  const auto [from, to, posted, place] = done.mapped();
  judge_retries(done.mapped(), !completed.failure.empty());
  // One that was posted later only repeats an earlier one.
  if (posted <= deadlock_judge_.last_change()) deadlock_judge_.note_change(time);
  if (posted <= last_progress_ && posted != time) meter_.forgive();
  tell_of_landing(from);
  tell_of_landing(to);
}

// ---- The next turn ----

void Simulation::advance() {
  // The number is bounded, so that the daemon's other work gets its turn too.
  constexpr size_t jumps_max = 256;
  next_advance_.cancel();
  for (size_t jumps = 0; jumps < jumps_max; ++jumps) {
    if (holder_ != nullptr || settling_ != nullptr || traffic_.is_over || meter_.is_frozen() ||
        !is_attended() || domain_.has_dying())
      return;
    // They may have lost the turn in the middle of a post.
    for (const Thread* thread : threads_.in(State::outside)) rings_.drain(*thread->process);
    if (is_meeting_under_way() || !has_lasted_long_enough()) return;
    loop_.run_until(loop_.now());
    time_.now_ns = stamp_of(loop_.now());
    if (!have_spinners_settled() || !admit_threads()) return;
    judge_idleness(false);
    if (Thread* thread = choose()) return grant_turn(*thread);
    if (!move_clock()) return;
  }
  next_advance_ = traffic_.host_loop.after({}, [this] { advance(); });
}

// The threads leave a meeting together, since the order in which they come back from it is the host's.
bool Simulation::is_meeting_under_way() {
  const size_t met = threads_.count(State::met);
  if (is_exact_ && met != threads_.size()) return threads_.count(State::meeting) + met == threads_.size();
  for (Thread* thread : threads_.in(State::met))
    threads_.enter(*thread, is_exact_ ? State::ready : State::back);
  return false;
}

Thread* Simulation::choose() {
  hear_bells();
  threads_.end_rests(loop_.now());
  while (threads_.count(State::ready) != 0) {
    choice_ = order_.next(loop_.now());
    if (Thread* thread = threads_.find(choice_.thread); !pauses(*thread)) return thread;
  }
  return nullptr;
}

bool Simulation::pauses(Thread& thread) {
  if (!std::exchange(thread.has_woken, false) || !thread.process->page().wants(ProcessPage::wakes))
    return false;
  ModelTime all_awake = loop_.now();
  // A PE that measures its own sleep is not kept for those of the others.
  if (threads_.has_timed_rest() && !thread.has(Seat::timed)) {
    for (const Thread* other : threads_.in(State::sleeping)) {
      if (other->has(Seat::timed)) all_awake = std::max(all_awake, other->until);
    }
  }
  const SharedSite& site = thread.process->site(thread.seat().site);
  const Duration pause = traffic_.steering->pause(*thread.process, site.get(), all_awake - loop_.now());
  traffic_.events.publish(event::Woke{thread.name.pe, site.get(), pause});
  if (pause == Duration{}) return false;
  thread.until = loop_.now() + pause;
  thread.traits &= ~Seat::timed;
  thread.is_paused = true;
  threads_.enter(thread, State::sleeping);
  return true;
}

void Simulation::grant_turn(Thread& thread) {
  holder_ = &thread;
  threads_.enter(thread, State::running);
  thread.is_paused = false;
  turn_begun_ = loop_.now();
  ++turn_;
  ModelTime next_event = std::min(loop_.next_time(), threads_.next_waking(State::sleeping));
  // Under timing the holder's time must not pass for the others.
  if (is_timed())
    next_event =
        std::min({next_event, threads_.next_waking(State::waiting),
                  loop_.now() + (threads_.count(State::ready) != 0 ? Duration{} : longest_timed_turn)});
  time_.next_event_ns = stamp_of(next_event);
  const faults::Choice* taken_away = forced(faults::Choice::Kind::take_away);
  if (taken_away != nullptr) holder_watch_.lose_patience();
  Seat& seat = thread.seat();
  seat.calls = choice_.calls;
  seat.entries_left = entries_granted_ =
      taken_away != nullptr ? static_cast<int64_t>(taken_away->entries) : INT64_MAX;
  watch(thread);
  time_.turn = static_cast<uint32_t>(turn_);
  seat.grants = thread.asks;
  if (seat.is_asleep) futex_wake_all(seat.grants);
}

}  // namespace gnisim::daemon
