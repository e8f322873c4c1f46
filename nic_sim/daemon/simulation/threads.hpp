// The threads of a simulated job, filed by their states, so that a turn costs about as much among 4,096 as
// among 4.
#pragma once

#include <array>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "nic_sim/daemon/simulation/thread.hpp"
#include "nic_sim/daemon/simulation/turn_order.hpp"

namespace gnisim::daemon {

class Threads {
 public:
  using State = Thread::State;
  // It stays whole while its threads change their states.
  using List = std::vector<Thread*>;

  // Those that are ready stand in `order`.
  explicit Threads(TurnOrder& order) : order_(order) {}

  // Null if the name is taken.
  Thread* add(const faults::ThreadName& name, const Process& process, uint32_t seat);
  void remove(Thread& thread);
  // Files the thread by its times and traits as they are now.
  void enter(Thread& thread, State state);
  // It has news, which ends a wait.
  void wake(Thread& thread);
  void note_landing(Thread& thread);
  void wake_all();
  // Makes those ready whose rests are over.
  void end_rests(ModelTime now);

  Thread* find(const faults::ThreadName& name);
  Thread* at_seat(const Process& process, uint32_t seat) const;
  List of_process(uint32_t token) const;
  List of_pe(Pe pe);
  List on_node(uint32_t index) const;
  // By name, or if they rest by the ends of their rests.
  List in(State state) const;
  // By name.
  const std::map<faults::ThreadName, Thread>& all() const { return by_name_; }

  size_t size() const { return by_name_.size(); }
  size_t count(State state) const { return by_state_[raw(state)].size(); }
  // Of those in that state of rest. Null if there is none.
  const Thread* first_to_wake(State state) const;
  const Thread* last_to_wake(State state) const;
  ModelTime next_waking(State state) const;
  bool has_timed_rest() const { return timed_rests_ != 0; }
  // Whether any keeps real time, or runs in it.
  bool has_real_business() const { return with_real_business_ != 0; }

 private:
  using Entry = std::tuple<ModelTime, faults::ThreadName, Thread*>;
  struct Filing {
    std::set<Entry>::iterator entry;
    bool is_timed_rest;
    bool has_real_business;
  };

  Filing file(Thread& thread);
  void unfile(const Thread& thread, const Filing& filing);

  TurnOrder& order_;
  std::map<faults::ThreadName, Thread> by_name_;
  // By the process's token and the seat.
  std::map<std::pair<uint32_t, uint32_t>, Thread*> by_seat_;
  std::set<std::pair<uint32_t, Thread*>> by_node_;
  std::array<std::set<Entry>, raw(State::back) + 1> by_state_;
  std::unordered_map<const Thread*, Filing> filings_;
  size_t timed_rests_ = 0;
  size_t with_real_business_ = 0;
};

}  // namespace gnisim::daemon
