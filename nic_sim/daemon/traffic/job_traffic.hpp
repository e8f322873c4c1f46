// What the transfers and the datagrams of one job share. It is all that this folder and the services know of
// a job.
#pragma once

#include "nic_sim/daemon/notices.hpp"
#include "nic_sim/daemon/tables/router.hpp"
#include "nic_sim/daemon/traffic/events.hpp"
#include "nic_sim/daemon/traffic/holds.hpp"

namespace gnisim::daemon {

// Whatever changes the course of a job's traffic: its rules and chaos.
class Steering {
 public:
  virtual ~Steering() = default;

  // While this is true, the next two are not asked.
  virtual bool is_idle() const = 0;
  // It kills the process, if that is the fate.
  virtual faults::Fate decide(Process& process, const faults::Subject& subject) = 0;
  // Sees each transfer that has its fate, before it starts. It may add holds, and bar gates.
  virtual void attend(Transfer& /*transfer*/) {}
  // No more transfers of the operation will come.
  virtual void retire(const Process& process, uint64_t operation) = 0;

  // These two are for a simulation. For how long a thread stands still whose wait has ended at `site`, which
  // may be null. `others_sleep` is how long it is until all other threads are awake.
  virtual Duration pause(const Process& /*process*/, const Site* /*site*/, Duration /*others_sleep*/) {
    return {};
  }
  // Whether a rule's window has yet to open or to close.
  virtual bool will_change() const { return false; }
};

struct JobTraffic {
  bool is_steered() const { return steering != nullptr && !steering->is_idle(); }
  TransferId new_id() { return TransferId{++last_id}; }

  EventLoop& loop;
  // For chores that must not shape a simulated run. In any other it is the same loop.
  EventLoop& host_loop;
  const Router& router;
  Notices& notices;
  ProgramClock clock;
  // The user wants to hear of failures that the program cannot see.
  bool explains = false;

  EventStream events{loop};
  Holds holds{loop};
  Steering* steering = nullptr;
  // Takes all that the process has written to its ring so far, for whoever must hear of that first.
  std::function<void(const Process&)> read_ring;
  // The job has ended, and its nodes may be another's by now.
  bool is_over = false;
  uint64_t last_id = 0;
};

}  // namespace gnisim::daemon
