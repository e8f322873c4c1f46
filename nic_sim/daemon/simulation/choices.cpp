// What real time has a part in: threads that lose the turn and come back, and PEs that are late.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>
#include <utility>

#include "nic_sim/daemon/simulation/simulation.hpp"
#include "nic_sim/protocol/command_messages.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;
using State = Thread::State;
using Kind = faults::Choice::Kind;

constexpr Duration awaiting_patience = 3s;
// One that computes, or waits for a core, will most likely come.
constexpr uint32_t rounds_for_busy_pe = 19;

}  // namespace

void Simulation::lose_exactness(Pe pe, std::string_view reason) {
  if (!std::exchange(is_exact_, false)) return;
  // Under timing a long computation must not make the short ones lose their turns too.
  if (!counts_computation()) lose_patience(pe);
  meter_.forgive();
  if (terms_.promises_exactness && !script_.is_replaying() && !script_.is_closed())
    traffic_.notices.say(fmt::format(
        "PE {} {}, so the seed alone may not repeat this run; --save keeps what will", raw(pe), reason));
}

// The job has waits that we cannot see, and so would stand still at each of them.
void Simulation::lose_patience(Pe pe) {
  holder_watch_.lose_patience();
  if (!time_.lets_spins_run.exchange(true) && counts_computation())
    traffic_.notices.say(fmt::format(
        "warning: PE {} waits in a loop that counts, or for another thread, and that cannot be told from "
        "computation; from here on the times are rough",
        raw(pe)));
}

// The choice of that kind that a replay must make in this turn, or before the next.
const faults::Choice* Simulation::forced(Kind kind) const {
  const faults::Choice* next = script_.next();
  return next != nullptr && next->kind == kind && next->turn == turn_ ? next : nullptr;
}

// ---- PEs that are late ----

bool Simulation::is_attended() {
  if (forced(Kind::give_up) != nullptr) give_up_awaiting();
  if (!attendance_.awaited()) return true;
  meter_.forgive();
  if (!terms_.has_debugger && threads_.size() != 0) doubt_replay();
  return false;
}

void Simulation::await_with_patience(uint32_t rounds) {
  awaiting_patience_.cancel();
  if (!attendance_.awaited() || threads_.size() == 0 || terms_.has_debugger) return;
  awaiting_patience_ = traffic_.host_loop.after(awaiting_patience, [this, rounds] {
    if (script_.is_replaying() || meter_.is_frozen()) return await_with_patience();
    if (rounds < rounds_for_busy_pe && terms_.is_anyone_on_the_way()) return await_with_patience(rounds + 1);
    give_up_awaiting();
    advance();
  });
}

void Simulation::give_up_awaiting() {
  lose_exactness(attendance_.awaited().value_or(Pe{}),
                 "has kept the others waiting, before its first call or after its last");
  script_.note({Kind::give_up, turn_, elapsed()});
  attendance_.give_up();
  awaiting_patience_.cancel();
}

// ---- Threads that stall ----

void Simulation::watch(const Thread& thread) {
  const ProcessPage& page = thread.process->page();
  holder_watch_.watch({thread.process->pid, page.waits[thread.index].thread, &thread.seat(),
                       &page.hazards[thread.index], &thread == settling_});
}

void Simulation::take_stall(const HolderWatch::Stalled& stalled) {
  if (settling_ != nullptr) {
    std::exchange(settling_, nullptr)->may_spin = stalled.is_running;
    holder_watch_.rest();
    return advance();
  }
  if (script_.is_replaying() && (forced(Kind::take_away) == nullptr || stalled.entries_left != 0))
    return doubt_replay(stalled.is_running ? usual_doubt : 2s);
  if (int64_t left = stalled.entries_left; !holder_->seat().entries_left.compare_exchange_strong(left, 0))
    return;
  Thread& thread = *holder_;
  thread.may_spin = stalled.is_running;
  take_away(stalled.entries_left, stalled.reason);
  thread.cpu_time.reset();
  thread.reached = loop_.now() + scaled(stalled.computed, terms_.cpu_scale.value_or(0));
  advance();
}

void Simulation::take_away(int64_t entries_left, const char* reason) {
  Thread& thread = *holder_;
  catch_up();
  lose_exactness(thread.name.pe, reason);
  if (threads_.of_process(thread.process->token).size() > 1) lose_patience(thread.name.pe);
  script_.note({Kind::take_away, turn_, elapsed(), thread.name,
                static_cast<uint64_t>(entries_granted_) - static_cast<uint64_t>(entries_left)});
  threads_.enter(thread, State::outside);
  end_turn();
}

// A spin ends as soon as its news has come. Waiting for that makes most runs of one seed alike, which explore
// needs when it changes the rules and so cannot force any choices.
bool Simulation::have_spinners_settled() {
  if (is_exact_ || script_.is_replaying()) return true;
  for (Thread* thread : threads_.in(State::outside)) {
    if (!thread->may_spin || !std::exchange(thread->has_news, false)) continue;
    settling_ = thread;
    watch(*thread);
    return false;
  }
  return true;
}

// ---- Threads that come back ----

bool Simulation::admit_threads() {
  for (Thread* back : threads_.in(State::back)) {
    Thread& thread = *back;
    if (std::exchange(thread.is_founder, false) && !attendance_.has_given_up()) {
      follow_request(thread);
    } else if (script_.is_replaying()) {
      doubt_replay();
    } else if (thread.seat().request != Seat::Request::yield ||
               time_of(thread.seat().until_ns) <= loop_.now()) {
      admit(thread);
    }
  }
  for (const faults::Choice* next = nullptr; (next = script_.next()) != nullptr;) {
    if (next->turn < turn_ || next->time < elapsed()) {
      diverge(fmt::format("at which PE {} has not done as it did then", raw(next->thread.pe)));
    } else if (next != forced(Kind::admit) || next->time != elapsed()) {
      break;
    } else if (Thread* found = threads_.find(next->thread); found != nullptr && found->state == State::back) {
      admit(*found);
    } else {
      doubt_replay();
      return false;
    }
  }
  loop_.run_until(loop_.now());
  return true;
}

void Simulation::admit(Thread& thread) {
  lose_exactness(thread.name.pe,
                 thread.name.process != 0 ? "has several processes that make calls" : "has several threads");
  script_.note({Kind::admit, turn_, elapsed(), thread.name});
  doubted_since_.reset();
  rings_.drain(*thread.process);
  follow_request(thread);
  // What it has missed is the host's doing, so it looks at once.
  if (thread.state != State::meeting) threads_.enter(thread, State::ready);
  thread.has_woken = false;
  thread.has_news = true;
}

// ---- Replays that go another way ----

void Simulation::doubt_replay(Duration least) {
  if (!script_.is_replaying()) return;
  if (!doubted_since_) doubted_since_ = meter_.total();
  const Duration waited = meter_.total() - *doubted_since_;

  if (waited >= least && waited / 10 >= script_.longest_gap())
    diverge("after which a thread has not done as it did then");
}

void Simulation::diverge(const std::string& how) {
  traffic_.notices.say(
      fmt::format("this is no replay: the run has diverged from the scenario by step {} of {}, {}; the "
                  "program, its input or an option differs, or its threads race",
                  script_.steps(), script_.earlier_steps(), how));
  script_.abandon();
  meter_.forgive();
}

void Simulation::close_script(const std::string& how) {
  if (script_.is_replaying()) diverge(how);
  script_.close();
}

void Simulation::note_failure(const Process& process, bool is_crash) {
  if (terms_.keeps_going) return;
  if (is_crash) attendance_.note_crash(process.pe);
  if (script_.is_closed()) return;
  // The failure is the last step, however the turns have gone since the last progress.
  const std::string how = fmt::format("at which PE {} fails", raw(process.pe));
  if (!script_.note_step(raw(process.pe), true)) diverge(how);
  close_script(how);
}

faults::Recording Simulation::close(protocol::Course& course) {
  course.has_too_many_choices |= !script_.is_whole();
  close_script("at which it has ended");
  course.has_lost_patience |= hang_ == protocol::no_progress;
  course.seed = terms_.seed;
  course.has_diverged |= script_.has_diverged();
  course.is_exact &= is_exact_;
  course.measures_computation |= counts_computation();
  course.longest_idleness_ns =
      std::max(course.longest_idleness_ns, std::max(meter_.longest_idleness(), meter_.idleness()).count());
  return script_.recording();
}

}  // namespace gnisim::daemon
