#include "nic_sim/daemon/simulation/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/futex.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;

// About what a hand-over really takes, so that a polling loop lasts about as long as in real time.
constexpr Duration hand_over_time = 5us;
constexpr Duration awaiting_patience = 3s;
// A thread is stuck if it has looked in vain this long after the last progress of any.
constexpr Duration stuck_time = 100ms;
constexpr Duration paced_step = 1ms;
// A process can scribble over the clock. This keeps sums of times from overflowing.
constexpr Duration longest_turn = 1h;
// A loop of long sleeps would soon overflow the clock, so from here on it goes no faster than the host's.
constexpr Duration jumping_time = std::chrono::years(100);

}  // namespace

Simulation::Simulation(SimulatedLoop& loop, JobTraffic& traffic, Rings& rings, SimulatedTime& time,
                       uint32_t pes, const Terms& terms)
    : loop_(loop),
      traffic_(traffic),
      rings_(rings),
      time_(time),
      terms_(terms),
      order_(terms.seed, terms.has_chaos),
      holder_watch_(
          traffic.host_loop, time, [this](const char* reason) { take_away(reason); },
          [this] { return are_all_stopped(); }),
      members_(pes),
      awaited_(Pe{0}) {
  time_.origin_ns = time_.now_ns = stamp_of(loop_.now());
  traffic_.events.subscribe(*this);
}

// ---- Who takes part ----

void Simulation::add(const Process& process) {
  auto& processes = members_.at(raw(process.pe)).processes;
  processes[process.token] = false;
  if (processes.size() > 1) lose_exactness(process.pe, "has several processes that make calls");
  review_members();
}

void Simulation::remove(const Process& process) {
  if (holder_ != nullptr && holder_->process == &process) end_turn();
  std::erase_if(threads_, [&](const auto& thread) { return thread.second.process == &process; });
  members_.at(raw(process.pe)).processes.erase(process.token);
  review_members();
  // The job is still giving back what the process held.
  next_advance_ = traffic_.host_loop.after({}, [this] { advance(); });
}

void Simulation::note_exit(Pe pe) {
  members_.at(raw(pe)).has_exited = true;
  for (uint32_t other = 0; other < members_.size(); ++other) wake(Pe{other});
  review_members();
  advance();
}

void Simulation::review_members() {
  const auto is_awaited = [this](const Member& member) {
    if (!member.processes.empty()) return !member.processes.begin()->second;
    return !member.has_exited && (terms_.are_exits_reported || !member.has_joined);
  };
  const auto found = std::find_if(members_.begin(), members_.end(), is_awaited);
  awaited_ =
      found != members_.end() ? std::optional(static_cast<Pe>(found - members_.begin())) : std::nullopt;
  awaiting_patience_.cancel();
  if (!awaited_ || threads_.empty() || terms_.has_debugger) return;
  awaiting_patience_ = traffic_.host_loop.after(awaiting_patience, [this] {
    has_given_up_awaiting_ = true;
    lose_exactness(*awaited_, "has kept the others waiting for 3s, before its first call or after its last");
    advance();
  });
}

void Simulation::lose_exactness(Pe pe, std::string_view reason) {
  if (!std::exchange(is_exact_, false)) return;
  holder_watch_.lose_patience();
  traffic_.notices.say(fmt::format("PE {} {}, so the seed alone may not repeat this run", raw(pe), reason));
}

// ---- The end of a turn ----

void Simulation::catch_up() {
  if (holder_ != nullptr)
    loop_.skip_to(std::clamp(time_of(time_.now_ns), loop_.now(), loop_.now() + longest_turn));
}

void Simulation::hear(const Process& process) {
  const uint32_t seats = std::min<uint32_t>(process.page().hazards_used, hazard_slots);
  for (uint32_t index = 0; index < seats; ++index) take_request(process, index);
  if (!is_exact_) rings_.drain(process);
  advance();
}

void Simulation::take_request(const Process& process, uint32_t index) {
  using State = Thread::State;
  Seat& seat = process.page().seats[index];
  const uint32_t asks = seat.asks;
  if (asks == seat.grants) return;
  const auto [entry, is_new] =
      threads_.try_emplace({process.pe, process.token, index}, Thread{&process, index});
  Thread& thread = entry->second;
  if (std::exchange(thread.asks, asks) == asks) return;

  const Seat::Request request = seat.request;
  // Reading the ring may ring the bell.
  const uint32_t bell = thread.bell();
  if (&thread == holder_) {
    const bool has_left_spin = thread.has(Seat::spinning) && time_of(seat.idle_since_ns) != thread.idle_since;
    if (has_left_spin && !thread.has_news)
      lose_exactness(process.pe, "has spun on memory that no transfer has written");
    end_turn();
  } else if (is_new) {
    Member& member = members_.at(raw(process.pe));
    if (std::exchange(member.processes.at(process.token), true))
      lose_exactness(process.pe, "has several threads that make calls");
    member.has_joined = true;
    review_members();
  } else if (thread.state != State::meeting) {
    lose_exactness(process.pe, "has had a signal");
  }
  thread.traits = seat.traits;
  thread.last_turn = loop_.now();
  thread.last_bell = bell;

  thread.until = std::min(time_of(seat.until_ns), loop_.now() + faults::time_max);
  thread.idle_since = std::clamp(time_of(seat.idle_since_ns), traffic_.clock.origin, loop_.now());
  switch (request) {
    case Seat::Request::pause:
      thread.until = loop_.now() + (is_new ? Duration{} : order_.pause(thread.pauses++));
      thread.state = State::sleeping;
      break;
    case Seat::Request::wait: thread.state = thread.has_news ? State::ready : State::waiting; break;
    case Seat::Request::sleep: thread.state = State::sleeping; break;
    case Seat::Request::meet: thread.state = State::meeting; break;
    case Seat::Request::met: thread.state = State::met; break;
    default:
      threads_.erase(entry);
      seat.grants = asks;
      futex_wake_all(seat.grants);
  }
}

void Simulation::end_turn() {
  catch_up();
  Thread& holder = *std::exchange(holder_, nullptr);
  holder_watch_.rest();
  const bool has_news_for_all = time_.news_for_all == turn_;
  for (auto& [key, thread] : threads_) {
    if (has_news_for_all || time_.news_for_node.at(thread.process->nic().index()) == turn_) thread.wake();
  }
  // A waiting thread has seen what it has written itself, but not what the daemon now does with its posts.
  holder.has_news = false;
  if (holder.process->is_attached) rings_.drain(*holder.process);
  loop_.skip_to(loop_.now() + hand_over_time);
}

void Simulation::take_away(const char* reason) {
  Thread& thread = *holder_;

  lose_exactness(thread.process->pe, reason);
  thread.seat().is_taken_away = true;
  thread.state = Thread::State::outside;
  end_turn();
  advance();
}

bool Simulation::are_all_stopped() const {
  return std::all_of(threads_.begin(), threads_.end(), [](const auto& entry) {
    return process_status(entry.second.process->pid).is_stopped();
  });
}

void Simulation::wake(Pe pe) {
  for (auto entry = threads_.lower_bound({pe, 0, 0}); entry != threads_.end() && entry->first.pe == pe;
       ++entry) {
    entry->second.wake();
  }
}

void Simulation::on(const event::Posted& posted, ModelTime /*time*/) {
  ends_[posted.id] = {posted.subject.from, posted.subject.to};
}

void Simulation::on(const event::StepLanded& step, ModelTime time) {
  on(event::Landed{step.transfer.id}, time);
}

void Simulation::on(const event::Landed& landed, ModelTime /*time*/) {
  if (const auto found = ends_.find(landed.id); found != ends_.end()) wake(found->second.second);
}

void Simulation::on(const event::Completed& completed, ModelTime time) {
  const auto ends = ends_.extract(completed.id);
  if (!ends) return;
  last_event_ = time;
  wake(ends.mapped().first);
  wake(ends.mapped().second);
}

// ---- The next turn ----

void Simulation::advance() {
  // The number is bounded, so that the daemon's other work gets its turn too.
  constexpr size_t jumps_max = 256;
  next_advance_.cancel();
  for (size_t jumps = 0; jumps < jumps_max; ++jumps) {
    if (holder_ != nullptr || traffic_.is_over || (awaited_ && !has_given_up_awaiting_)) return;
    for (const auto& [key, thread] : threads_) {
      if (thread.process->is_killed) return;
      if (thread.state == Thread::State::outside) rings_.drain(*thread.process);
    }
    if (is_meeting_under_way()) return;
    loop_.run_until(loop_.now());
    time_.now_ns = stamp_of(loop_.now());
    if (grant_turn() || !move_clock()) return;
  }
  next_advance_ = traffic_.host_loop.after({}, [this] { advance(); });
}

// The threads leave a meeting together, since the order in which they come back from it is the host's.
bool Simulation::is_meeting_under_way() {
  size_t meeting = 0;
  size_t met = 0;
  for (const auto& [key, thread] : threads_) {
    meeting += thread.state == Thread::State::meeting ? 1 : 0;
    met += thread.state == Thread::State::met ? 1 : 0;
  }
  if (is_exact_ && met != threads_.size()) return meeting + met == threads_.size();
  for (auto& [key, thread] : threads_) {
    if (thread.state == Thread::State::met) thread.state = Thread::State::ready;
  }
  return false;
}

bool Simulation::grant_turn() {
  std::vector<Thread*> ready;
  ModelTime next_waking = end_of_time;
  for (auto& [key, thread] : threads_) {
    if ((thread.is_resting() && thread.until <= loop_.now()) ||
        (thread.state == Thread::State::waiting && thread.bell() != thread.last_bell))
      thread.state = Thread::State::ready;
    if (thread.state == Thread::State::ready) ready.push_back(&thread);
    if (thread.state == Thread::State::sleeping) next_waking = std::min(next_waking, thread.until);
  }
  if (ready.empty()) return false;
  const TurnOrder::Choice choice = order_.next(ready.size());
  holder_ = ready[choice.index];
  holder_->state = Thread::State::running;
  time_.turn = ++turn_;
  time_.next_event_ns = stamp_of(std::min(loop_.next_time(), next_waking));
  Seat& seat = holder_->seat();
  seat.calls = choice.calls;
  seat.is_taken_away = false;
  holder_watch_.watch({holder_->process->pid, holder_->process->page().waits[holder_->index].thread, &seat});
  seat.grants = holder_->asks;
  futex_wake_all(seat.grants);
  return true;
}

bool Simulation::move_clock() {
  ModelTime target = loop_.next_time();
  const bool has_events = target != end_of_time;
  bool is_timed = false;
  bool has_sleepers = false;
  for (const auto& [key, thread] : threads_) {
    if (thread.is_resting()) target = std::min(target, thread.until);
    is_timed |= thread.is_resting() && thread.has(Seat::timed);
    has_sleepers |= thread.state == Thread::State::sleeping;
  }
  const bool has_business = has_real_business() || loop_.now() - traffic_.clock.origin > jumping_time;
  if (target == end_of_time && !has_business) return false;
  // A timeout must not run ahead of something real. And while only something real can bring news, there is no
  // use in looking for it faster than it can come.
  if (is_timed ? has_business : !has_events && !has_sleepers) {
    target = std::min(target, loop_.now() + paced_step);
    if (!has_real_time_for(target - loop_.now())) return false;
  }
  loop_.skip_to(target);
  return true;
}

bool Simulation::has_real_business() const {
  const auto is_present = [this](const Member& member) {
    const Pe pe = static_cast<Pe>(&member - members_.data());
    const auto thread = threads_.lower_bound({pe, 0, 0});
    return member.has_exited || (thread != threads_.end() && thread->first.pe == pe);
  };
  return std::any_of(threads_.begin(), threads_.end(),
                     [](const auto& entry) {
                       return entry.second.state == Thread::State::outside ||
                              entry.second.has(Seat::has_real_business);
                     }) ||
         !std::all_of(members_.begin(), members_.end(), is_present);
}

bool Simulation::has_real_time_for(Duration span) {
  const ModelTime now = traffic_.host_loop.now();
  // A little may be saved up, since the host's timers are late.
  paced_until_ = std::max(paced_until_, now - 2 * paced_step);
  if (paced_until_ + span > now) {
    next_advance_ = traffic_.host_loop.at(paced_until_ + span, [this] { advance(); });
    return false;
  }
  paced_until_ += span;
  return true;
}

bool Simulation::is_stuck() const {
  ModelTime last_progress = last_event_;
  for (const auto& [key, thread] : threads_) last_progress = std::max(last_progress, thread.idle_since);
  const auto is_stuck = [&](const auto& entry) {
    const Thread& thread = entry.second;
    return thread.state == Thread::State::waiting && thread.has(Seat::endless) &&
           thread.last_turn - last_progress >= stuck_time;
  };
  return !threads_.empty() && ends_.empty() && !has_real_business() &&
         std::all_of(threads_.begin(), threads_.end(), is_stuck);
}

}  // namespace gnisim::daemon
