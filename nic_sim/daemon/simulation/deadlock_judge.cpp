#include "nic_sim/daemon/simulation/deadlock_judge.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "nic_sim/model/dice.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;

// Not every change comes with news, so each thread must have looked in vain this long after the last.
constexpr Duration stuck_time = 100ms;

// A post that only repeats an earlier one is no change, but its end may still be what the thread waits for.
bool waits_for_others(const Thread& thread) {
  return thread.state == Thread::State::waiting && thread.has(Seat::endless) &&
         !thread.process->page().has_any_in_flight();
}

}  // namespace

void DeadlockJudge::note_change(ModelTime now) {
  last_change_ = now;
  last_round_.reset();
  if (std::exchange(is_suspicious_, false)) time_.suspicion = 0;
}

bool DeadlockJudge::is_certain(const Threads& threads, ModelTime now, Duration idleness) {
  constexpr Duration suspicious_idleness = 1ms;
  if (threads.size() == 0 || now - last_change_ < stuck_time) return false;
  if (idleness >= suspicious_idleness && !std::exchange(is_suspicious_, true))
    time_.suspicion = ++suspicions_;
  const auto has_proof = [this](const Thread& thread) {
    return is_suspicious_ && thread.seat().loop_suspicion == suspicions_;
  };
  // This spares the look at all threads while one of them sleeps or computes.
  if (const Thread* sleeper = threads.first_to_wake(Thread::State::sleeping);
      sleeper != nullptr && !has_proof(*sleeper))
    return false;
  Dice round(0);
  ModelTime last_wait_begun = last_change_;
  ModelTime earliest_look = end_of_time;
  for (const auto& [name, thread] : threads.all()) {
    if (has_proof(thread)) {
      round = round.about(thread.seat().loop.load());
    } else if (waits_for_others(thread)) {
      round = round.about(stamp_of(thread.idle_since));
      last_wait_begun = std::max(last_wait_begun, thread.idle_since);
      earliest_look = std::min(earliest_look, thread.last_turn);
    } else {
      return false;
    }
  }
  if (earliest_look < last_wait_begun + stuck_time) return false;
  if (std::exchange(last_round_, round.bits()) == round.bits()) return true;
  if (is_suspicious_) time_.suspicion = ++suspicions_;
  return false;
}

}  // namespace gnisim::daemon
