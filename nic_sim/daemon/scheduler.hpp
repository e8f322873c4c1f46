// The daemon's driver of the engine. It takes descriptors from the rings, asks the rules for their fate,
// holds them for as long as that and their delivery mode demand, carries them out and reports their
// completion.
#pragma once

#include <list>
#include <unordered_map>

#include "nic_sim/daemon/collectives.hpp"
#include "nic_sim/daemon/machine.hpp"

namespace gnisim::daemon {

class Scheduler {
 public:
  Scheduler(Machine& machine, Collectives& collectives, Timers timers);
  ~Scheduler();

  // Does a bounded amount of work. False if there was none.
  bool pump();
  // Asks posters to ring the doorbell. False if work came meanwhile.
  bool prepare_to_sleep() const;
  void wake_up() const;

  // Takes all that the process has posted so far.
  void drain(Process& process);
  // The process has gone. What it posted still lands.
  void forget(const Process& process);

 private:
  struct Flight;
  struct Completion;
  struct Sender;

  bool read_ring(Process& process, size_t most);
  void admit(const std::shared_ptr<Sender>& sender, const RingReader::Record& record);
  void decide_fate(Flight& flight) const;
  void hold(Flight&& flight, std::span<const std::shared_ptr<Flight>> blockers);
  void unblock(const std::shared_ptr<Flight>& flight);
  void advance(const std::shared_ptr<Flight>& flight);
  // False if the flight must be tried again.
  bool attempt(Flight& flight);
  engine::Outcome carry_out(Flight& flight);
  void finish(Flight& flight);

  Machine& machine_;
  Collectives& collectives_;
  Timers timers_;
  std::unordered_map<const Process*, std::shared_ptr<Sender>> senders_;
  std::deque<std::shared_ptr<Flight>> ready_;
};

}  // namespace gnisim::daemon
