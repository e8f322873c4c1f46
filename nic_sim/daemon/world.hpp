// All that the daemon models.
#pragma once

#include "nic_sim/daemon/datagrams.hpp"
#include "nic_sim/daemon/hangs.hpp"
#include "nic_sim/daemon/inboxes.hpp"
#include "nic_sim/daemon/links/linking.hpp"
#include "nic_sim/daemon/links/spanning_job.hpp"
#include "nic_sim/daemon/scheduler.hpp"

namespace gnisim::daemon {

struct World {
  // Without `make_mesh`, it takes no job that spans hosts.
  World(std::string name, protocol::JobOptions defaults, const Timers& its_timers, int its_doorbell,
        MeshMaker make_mesh = {})
      : doorbell(its_doorbell),
        timers(its_timers),
        machine(std::move(defaults), timers),
        collectives(machine, hosts, timers),
        datagrams(machine, hosts, timers),
        inboxes(machine),
        scheduler(machine, hosts, collectives, timers),
        hangs(std::move(name), machine, scheduler, datagrams, timers),
        linking(*this, std::move(make_mesh)) {}

  // Does a bounded amount of work. False if there was none.
  bool pump() {
    if (std::exchange(removals_seen, machine.removals()) != machine.removals()) {
      datagrams.review();
      scheduler.review();
    }
    const bool worked = scheduler.pump();
    return hosts.pump() || worked;
  }

  // The eventfd with which a poster wakes the daemon.
  int doorbell;
  Timers timers;
  bool stop_requested = false;
  uint64_t removals_seen = 0;
  Hosts hosts;
  Machine machine;
  Collectives collectives;
  Datagrams datagrams;
  Inboxes inboxes;
  Scheduler scheduler;
  Hangs hangs;
  Linking linking;
  std::optional<SpanningJob> spanning_job;
};

}  // namespace gnisim::daemon
