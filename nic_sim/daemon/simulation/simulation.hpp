// Runs one job in simulated time, one thread at a time.
//
// A thread keeps the turn for as many calls as the seed says, or until it waits. Meanwhile it drives the
// engine itself and moves the clock on. Between turns the daemon reads its ring, runs the events that are
// due, and picks the next thread from those that are ready. When none is, the clock jumps. So the order of
// everything follows from the seed. Whatever happens in real time all the same, such as a thread that comes
// back from a system call, is let in between two turns. That is a choice, which is recorded, and forced in a
// replay.
//
// Under timing, turns and calls take no time. A thread that has computed sleeps for as long at its next call,
// so threads compute side by side on the clock, although one at a time on the host.
//
// simulation.cpp has the turns, choices.cpp what real time has a part in, and pace.cpp the clock and the
// verdicts.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "nic_sim/daemon/simulation/attendance.hpp"
#include "nic_sim/daemon/simulation/deadlock_judge.hpp"
#include "nic_sim/daemon/simulation/holder_watch.hpp"
#include "nic_sim/daemon/simulation/script.hpp"
#include "nic_sim/daemon/simulation/threads.hpp"
#include "nic_sim/daemon/simulation/work_meter.hpp"
#include "nic_sim/daemon/time/simulated_loop.hpp"
#include "nic_sim/daemon/traffic/rings.hpp"
#include "nic_sim/protocol/course.hpp"

namespace gnisim::daemon {

class Simulation {
 public:
  struct Terms {
    uint64_t seed = 0;
    bool is_calm = false;
    // The user hears when the seed is not enough.
    bool promises_exactness = false;
    // It is known not to be, so a thread that makes no call loses the turn soon.
    bool is_hasty = false;
    // A job is not hung while a thread runs without making calls.
    bool outwaits_computation = false;
    // A PE may take any time to join, since a user is at its prompt.
    bool has_debugger = false;
    bool are_exits_reported = false;
    // A PE's failure is not the run's last step.
    bool keeps_going = false;
    // Whether a process of the run that has not joined is running, or wants to.
    std::function<bool()> is_anyone_on_the_way;
    // From then on no transfer goes past the daemon.
    std::function<void()> see_all;
    // The job is hung after this much work without progress, and out of time when a transfer is this old.
    std::optional<Duration> patience;
    std::optional<Duration> timeout;
    // It is set under timing: computation counts this many times its CPU time.
    std::optional<double> cpu_scale;
    // A modelled second lasts at least this many real ones.
    double time_scale = 0;
  };

  Simulation(SimulatedLoop& loop, JobTraffic& traffic, Rings& rings, const ProtectionDomain& domain,
             SimulatedTime& time, uint32_t pes, const Terms& terms, faults::Recording replayed);
  Simulation(const Simulation&) = delete;

  void add(const Process& process);
  void remove(const Process& process);
  void note_exit(Pe pe);
  // The process has crashed, or is about to exit with a failure.
  void note_failure(const Process& process, bool is_crash);
  // The process has rung the doorbell.
  void hear(const Process& process);
  // Brings the loop's clock up to the holder's. No event runs.
  void catch_up();
  // The job has ended. Adds how it has gone to `course`.
  faults::Recording close(protocol::Course& course);

  bool is_hung() const { return hang_.has_value(); }
  // What keeps the thread at that seat of the process from going on, if that is only the simulation. Else
  // null.
  const char* what_holds(const Process& process, uint32_t seat) const;
  // See WorkMeter, whose total lacks the short computations between calls.
  Duration work() const { return std::max(meter_.total(), meter_.cpu_time()); }

  void on(const event::Posted& posted, ModelTime time);
  void on(const event::StepLanded& step, ModelTime time);
  void on(const event::Landed& landed, ModelTime time);
  void on(const event::Completed& completed, ModelTime time);

 private:
  struct UnderWay {
    Pe from;
    Pe to;
    ModelTime posted;
    // A hash of the memory that it is for.
    uint64_t place;
  };
  // How often in a row a PE's transfers to one place have failed.
  struct Retries {
    uint64_t place = 0;
    uint32_t failures = 0;
  };

  Duration elapsed() const { return loop_.now() - traffic_.clock.origin; }
  bool is_timed() const { return terms_.cpu_scale.has_value(); }
  bool counts_computation() const { return terms_.cpu_scale > 0; }
  Thread* thread_at(const Process& process, uint32_t index);
  void take_request(Thread& thread);
  void follow_request(Thread& thread);
  void end_turn(bool is_last = false);
  void tell_of_landing(Pe pe);
  void hear_bells();
  void advance();
  bool is_meeting_under_way();
  Thread* choose();
  bool pauses(Thread& thread);
  void grant_turn(Thread& thread);

  void lose_exactness(Pe pe, std::string_view reason);
  void lose_patience(Pe pe);
  const faults::Choice* forced(faults::Choice::Kind kind) const;
  bool is_attended();
  void await_with_patience(uint32_t rounds = 0);
  void give_up_awaiting();
  void watch(const Thread& thread);
  void take_stall(const HolderWatch::Stalled& stalled);
  void take_away(int64_t entries_left, const char* reason);
  bool have_spinners_settled();
  // False while a replay waits for a thread.
  bool admit_threads();
  void admit(Thread& thread);
  // A replay has diverged if it waits for something for this much work, and ten times as long as the saved
  // run has.
  static constexpr Duration usual_doubt = std::chrono::seconds(10);
  void doubt_replay(Duration least = usual_doubt);
  void diverge(const std::string& how);
  void close_script(const std::string& how);

  // False if the clock cannot move now.
  bool move_clock();
  bool has_real_business() const;
  WorkMeter::Phase phase() const;
  bool has_real_time_for(Duration span);
  bool have_computations_reached(ModelTime time);
  bool has_lasted_long_enough();
  bool is_under_way_since(ModelTime time) const {
    return !under_way_.empty() && under_way_.begin()->second.posted <= time;
  }
  bool has_timer() const;
  void judge_idleness(bool is_stalled);
  void judge_retries(const UnderWay& done, bool has_failed);
  void end_as_hung(int32_t why);

  SimulatedLoop& loop_;
  JobTraffic& traffic_;
  Rings& rings_;
  const ProtectionDomain& domain_;
  SimulatedTime& time_;
  const Terms terms_;
  TurnOrder order_;
  Script script_;
  Attendance attendance_;
  HolderWatch holder_watch_;
  WorkMeter meter_;
  DeadlockJudge deadlock_judge_;
  Threads threads_{order_};
  std::map<TransferId, UnderWay> under_way_;
  std::map<Pe, Retries> retries_;

  // Null between turns.
  Thread* holder_ = nullptr;
  uint64_t turn_ = 0;
  ModelTime turn_begun_;
  TurnOrder::Choice choice_{};
  int64_t entries_granted_ = 0;
  // A thread outside that has news, and gets a moment to come back before the next turn.
  Thread* settling_ = nullptr;
  ModelTime last_progress_;
  bool is_exact_ = true;
  // What the launcher has been told, if the job is hung.
  std::optional<int32_t> hang_;
  // How much work the job had done when a replay began to wait for what may not come.
  std::optional<Duration> doubted_since_;
  // The rest is on the host's clock. The simulated clock has used up the real time until `paced_until_`.
  ModelTime paced_until_;
  // In slow motion: when the job last went on, and what its own clock read then.
  ModelTime released_at_;
  ModelTime released_time_;
  bool is_held_back_ = false;
  Timer awaiting_patience_;
  Timer next_advance_;
};

}  // namespace gnisim::daemon
