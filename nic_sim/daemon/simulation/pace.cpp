// How the simulated clock moves when no thread is ready, and when a job that does not get on is given up.
#include <algorithm>
#include <chrono>
#include <utility>

#include "nic_sim/daemon/simulation/simulation.hpp"
#include "nic_sim/protocol/command_messages.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;
using State = Thread::State;

constexpr Duration paced_step = 1ms;
// A loop of long sleeps would soon overflow the clock, so from here on it goes no faster than the host's.
constexpr Duration jumping_time = std::chrono::years(100);
// A sleep that has this long to go is no poll, so the others' waiting for it is no sign of a hang.
constexpr Duration long_sleep = 100ms;

}  // namespace

bool Simulation::move_clock() {
  const ModelTime now = loop_.now();
  ModelTime target = std::min(
      {loop_.next_time(), threads_.next_waking(State::waiting), threads_.next_waking(State::sleeping)});
  const Thread* last_sleeper = threads_.last_to_wake(State::sleeping);
  const bool has_plans = loop_.next_time() != end_of_time || last_sleeper != nullptr;
  // A new thread's own clock may be ahead.
  for (const Thread* thread : threads_.in(State::back)) {
    if (!script_.is_replaying()) target = std::min(target, time_of(thread->seat().until_ns));
  }
  if (const faults::Choice* next = forced(faults::Choice::Kind::admit))
    target = std::min(target, traffic_.clock.origin + next->time);
  const bool has_business = has_real_business() || elapsed() > jumping_time;
  if (target == end_of_time && !has_business) return false;

  if (!has_business && !is_under_way_since(deadlock_judge_.last_change()) &&
      !traffic_.steering->will_change() && deadlock_judge_.is_certain(threads_, now, meter_.idleness()) &&
      !has_timer())
    end_as_hung(protocol::deadlock_found);
  if (terms_.timeout && target != end_of_time && is_under_way_since(target - *terms_.timeout))
    end_as_hung(protocol::out_of_time);
  // A timeout must not run ahead of something real. And while only something real can bring news, there is no
  // use in looking for it faster than it can come.
  const bool is_paced = hang_ || (has_business && (threads_.has_timed_rest() || !has_plans));
  if (is_paced) target = std::min(target, now + paced_step);
  // Free computation holds up only those who wait for nothing else, since it may be a spin.
  const bool awaits_computation =
      counts_computation() || (is_timed() && !has_plans && !threads_.has_timed_rest());
  if (awaits_computation && !hang_ && !have_computations_reached(target)) return false;
  if (is_paced) {
    if (!has_real_time_for(target - now)) return false;
    if (phase() != WorkMeter::Phase::has_threads_computing) meter_.count(target - now);
    if (last_sleeper != nullptr && last_sleeper->until - now > long_sleep) meter_.forgive();
  }
  loop_.skip_to(target);
  return true;
}

bool Simulation::has_real_business() const {
  return !attendance_.is_complete() || threads_.has_real_business();
}

WorkMeter::Phase Simulation::phase() const {
  using enum WorkMeter::Phase;
  if (is_held_back_ || (terms_.has_debugger && attendance_.awaited())) return awaits_user;
  WorkMeter::Phase phase = in_turns;
  for (const Thread* thread : threads_.in(State::outside))
    phase = std::max(phase, thread->may_spin ? has_threads_computing : has_threads_outside);
  return phase;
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

// A thread that computes without the turn comes back no sooner than its CPU time says, and the others must
// not get ahead of that.
bool Simulation::have_computations_reached(ModelTime time) {
  constexpr double least_scale = 1e-4;
  for (Thread* thread : threads_.in(State::outside)) {
    if (!thread->may_spin || thread->reached >= time) continue;
    const Process& process = *thread->process;
    const ProcessStatus status = thread_status(process.pid, process.page().waits[thread->index].thread);
    const Duration computed =
        status.cpu_time - std::exchange(thread->cpu_time, status.cpu_time).value_or(status.cpu_time);
    thread->reached += scaled(computed, std::max(*terms_.cpu_scale, least_scale));
    if (thread->reached >= time || !status.is_running()) continue;
    next_advance_ = traffic_.host_loop.after(paced_step, [this] { advance(); });
    return false;
  }
  return true;
}

// For slow motion.
bool Simulation::has_lasted_long_enough() {
  if (terms_.time_scale == 0 || loop_.now() == released_time_) return true;
  const ModelTime due = released_at_ + scaled(loop_.now() - released_time_, terms_.time_scale);
  is_held_back_ = traffic_.host_loop.now() < due;
  if (is_held_back_) {
    next_advance_ = traffic_.host_loop.at(due, [this] { advance(); });
    return false;
  }
  released_at_ = traffic_.host_loop.now();
  released_time_ = loop_.now();
  return true;
}

// A timer's signal may end any wait.
bool Simulation::has_timer() const {
  return std::any_of(threads_.all().begin(), threads_.all().end(),
                     [](const auto& entry) { return has_posix_timer(entry.second.process->pid); });
}

// With `is_stalled`, the holder has made no call for a while, and so the simulated clock stands still.
void Simulation::judge_idleness(bool is_stalled) {
  // No hold or pause of chaos lasts nearly as long.
  constexpr Duration least_time = 1s;
  if (!terms_.patience || meter_.idleness() < *terms_.patience || is_under_way_since(last_progress_) ||
      attendance_.awaited())
    return;
  if (terms_.outwaits_computation && (is_stalled || phase() == WorkMeter::Phase::has_threads_computing))
    return;
  // A replay that waits for a thread is judged by doubt_replay.
  if (script_.is_replaying() && doubted_since_) return;
  // A holder that stalls for good loses the turn, unless it waits for its input or output.
  if (is_stalled ? meter_.idleness() >= *terms_.patience + 10s : loop_.now() - last_progress_ >= least_time)
    end_as_hung(protocol::no_progress);
}

// Each try of an endless retry is a new post, and so would pass for progress.
void Simulation::judge_retries(const UnderWay& done, bool has_failed) {
  constexpr uint32_t suspect_failures = 1'000;
  constexpr uint32_t failures_max = 20'000;
  Retries& retries = retries_[done.from];
  if (!has_failed || retries.place != done.place) retries = {done.place};
  if (!has_failed) return;
  // Between its failures the PE may have transfers that succeed, past the daemon.
  if (++retries.failures == suspect_failures) terms_.see_all();
  if (retries.failures == failures_max && terms_.patience) end_as_hung(protocol::endless_retry);
}

void Simulation::end_as_hung(int32_t why) {
  if (hang_) return;
  hang_ = why;
  close_script("at which it hangs");
  traffic_.notices.tell_launcher(why);
}

}  // namespace gnisim::daemon
