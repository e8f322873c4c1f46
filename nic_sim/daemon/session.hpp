// Answers the requests of one connection. It knows nothing of sockets.
#pragma once

#include "nic_sim/daemon/datagrams.hpp"
#include "nic_sim/daemon/hangs.hpp"
#include "nic_sim/daemon/inboxes.hpp"
#include "nic_sim/daemon/scheduler.hpp"
#include "nic_sim/protocol/frame.hpp"

namespace gnisim::daemon {

inline constexpr const char* out_of_files =
    "the daemon has too many open files; raise the hard limit with ulimit -Hn";

// All that the daemon models.
struct World {
  World(std::string name, protocol::JobOptions defaults, const Timers& timers, int its_doorbell)
      : doorbell(its_doorbell),
        machine(std::move(defaults), timers),
        collectives(machine),
        datagrams(machine, timers),
        inboxes(machine),
        scheduler(machine, collectives),
        hangs(std::move(name), machine, scheduler, datagrams, timers) {}

  // Does a bounded amount of work. False if there was none.
  bool pump() {
    if (std::exchange(removals_seen, machine.removals()) != machine.removals()) {
      datagrams.review();
      scheduler.review();
    }
    return scheduler.pump();
  }

  // The eventfd with which a poster wakes the daemon.
  int doorbell;
  bool stop_requested = false;
  uint64_t removals_seen = 0;
  Machine machine;
  Collectives collectives;
  Datagrams datagrams;
  Inboxes inboxes;
  Scheduler scheduler;
  Hangs hangs;
};

class Session {
 public:
  struct Answer {
    std::string frame;
    protocol::Fds fds;
  };

  Session(World& world, pid_t peer) : world_(world), peer_(peer) {}
  Session(const Session&) = delete;

  // Throws protocol::Malformed; any other failure is an answer.
  Answer answer(protocol::FrameReader::Frame request);
  bool is_process() const { return process_ != nullptr; }
  // The connection has ended: gives back all that it held.
  void close();

 private:
  class Handler;

  void close_domain(DomainId domain, const SharedSite& site);

  World& world_;
  pid_t peer_;
  std::shared_ptr<Process> process_;
  std::optional<LaunchId> launch_;
};

}  // namespace gnisim::daemon
