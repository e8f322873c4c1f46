// Runs one job in simulated time, one thread at a time.
//
// A thread keeps the turn for as many calls as the seed says, or until it waits. Meanwhile it drives the
// engine itself and moves the clock on. Between turns the daemon reads its ring, runs the events that are
// due, and picks the next thread from those that are ready. When none is, the clock jumps. So the order of
// everything follows from the seed. Whatever happens in real time all the same, such as a thread that comes
// back from a system call, is let in when it comes, and the user is told that the seed no longer decides the
// run.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "nic_sim/daemon/simulation/holder_watch.hpp"
#include "nic_sim/daemon/simulation/turn_order.hpp"
#include "nic_sim/daemon/time/simulated_loop.hpp"
#include "nic_sim/daemon/traffic/rings.hpp"

namespace gnisim::daemon {

class Simulation {
 public:
  struct Terms {
    uint64_t seed = 0;
    bool has_chaos = false;
    // A PE may take any time to join, since a user is at its prompt.
    bool has_debugger = false;
    // The launcher reports each PE's exit, and ends the job at a failure.
    bool are_exits_reported = false;
  };

  Simulation(SimulatedLoop& loop, JobTraffic& traffic, Rings& rings, SimulatedTime& time, uint32_t pes,
             const Terms& terms);
  Simulation(const Simulation&) = delete;

  void add(const Process& process);
  void remove(const Process& process);
  void note_exit(Pe pe);
  // The process has rung the doorbell.
  void hear(const Process& process);
  // Brings the loop's clock up to the holder's. No event runs.
  void catch_up();
  // All threads have waited for a while for what only another of them could do.
  bool is_stuck() const;

  void on(const event::Posted& posted, ModelTime time);
  void on(const event::StepLanded& step, ModelTime time);
  void on(const event::Landed& landed, ModelTime time);
  void on(const event::Completed& completed, ModelTime time);

 private:
  // The order of keys is the order in which the seed's choices count threads.
  struct Key {
    Pe pe;
    uint32_t token;
    uint32_t seat;

    bool operator<(const Key& other) const {
      return std::tie(pe, token, seat) < std::tie(other.pe, other.token, other.seat);
    }
  };
  struct Thread {
    enum class State : uint8_t { ready, running, waiting, sleeping, meeting, met, outside };

    Seat& seat() const { return process->page().seats[index]; }
    bool has(Seat::Trait trait) const { return (traits & trait) != 0; }
    uint32_t bell() const {
      return process->protection_domain().fabric().process(slot_of_token(process->token)).bell;
    }
    bool is_resting() const { return state == State::waiting || state == State::sleeping; }
    void wake() {
      has_news = true;
      if (state == State::waiting) state = State::ready;
    }

    const Process* process;
    uint32_t index;
    State state = State::outside;
    uint32_t asks = 0;
    uint8_t traits = 0;
    ModelTime until;
    ModelTime idle_since;
    uint64_t pauses = 0;
    // When its last turn ended, and what its process's bell was then.
    ModelTime last_turn;
    uint32_t last_bell = 0;
    // Something may have landed for it since then.
    bool has_news = false;
  };
  struct Member {
    // By token: whether a thread of the process has asked for a turn.
    std::map<uint32_t, bool> processes;
    bool has_exited = false;
    bool has_joined = false;
  };

  void take_request(const Process& process, uint32_t index);
  void end_turn();
  void take_away(const char* reason);
  bool are_all_stopped() const;
  void wake(Pe pe);
  void review_members();
  void lose_exactness(Pe pe, std::string_view reason);

  void advance();
  bool is_meeting_under_way();
  bool grant_turn();
  // False if the clock cannot move now.
  bool move_clock();
  bool has_real_business() const;
  bool has_real_time_for(Duration span);

  SimulatedLoop& loop_;
  JobTraffic& traffic_;
  Rings& rings_;
  SimulatedTime& time_;
  const Terms terms_;
  TurnOrder order_;
  HolderWatch holder_watch_;
  std::vector<Member> members_;
  std::map<Key, Thread> threads_;
  // Null between turns.
  Thread* holder_ = nullptr;
  uint32_t turn_ = 0;
  // The initiator and the target of each transfer under way.
  std::map<TransferId, std::pair<Pe, Pe>> ends_;
  ModelTime last_event_;
  // A PE that is about to start, or to be reported as gone. The simulation stands still for it.
  std::optional<Pe> awaited_;
  bool has_given_up_awaiting_ = false;
  bool is_exact_ = true;
  // The rest is on the host's clock. The simulated clock has used up the real time until `paced_until_`.
  ModelTime paced_until_;
  Timer awaiting_patience_;
  Timer next_advance_;
};

}  // namespace gnisim::daemon
