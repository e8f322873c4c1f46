// One parallel program. A job owns one of each of the parts below it and joins them up; the work is theirs.
#pragma once

#include <bitset>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nic_sim/daemon/jobs/placement.hpp"
#include "nic_sim/daemon/jobs/roster.hpp"
#include "nic_sim/daemon/jobs/run_state.hpp"
#include "nic_sim/daemon/jobs/sites.hpp"
#include "nic_sim/daemon/services/outbox.hpp"
#include "nic_sim/daemon/services/pmi_store.hpp"
#include "nic_sim/daemon/services/services.hpp"
#include "nic_sim/daemon/simulation/simulation.hpp"
#include "nic_sim/daemon/traffic/local_transport.hpp"
#include "nic_sim/daemon/traffic/rings.hpp"

namespace gnisim::daemon {

// What all jobs of a daemon share.
struct Surroundings {
  EventLoop& loop;
  Router router;
  Rings rings;
};

// The part that this daemon runs of a job which it shares with others.
struct JobPart {
  // It is set if another daemon has given the job its id.
  std::optional<JobId> id;
  // By PE.
  std::vector<bool> is_here;
  std::set<Pe> node_starts;
  // See MonitorSettings::other_sink.
  RecordSink* other_sink = nullptr;
};

class Job {
 public:
  struct Identity {
    JobId id;
    LaunchId launch;
    // It names the job of another launcher, and is empty for one that gnisim has started.
    std::string group;
    std::string program;
  };

  // `part` is null for a job that runs wholly here.
  Job(Identity identity, Surroundings& surroundings, std::shared_ptr<RunState> run,
      std::shared_ptr<Services> services, Placement placement, const JobPart* part);
  Job(const Job&) = delete;

  JobId id() const { return identity_.id; }
  const Identity& identity() const { return identity_; }
  // Another launcher has started its PEs, so nobody reports how they exit.
  bool is_adopted() const { return !identity_.group.empty(); }
  const protocol::JobInfo& info() const { return info_; }
  RunState& run() const { return *run_; }
  Services& services() const { return *services_; }
  ProtectionDomain& protection_domain() const { return *services_->context.domain; }
  // Each once, in the order of their PEs.
  std::vector<Nic*> nics() const;

  std::shared_ptr<Process> attach(Pe pe, pid_t pid, UniqueFd memory_file);
  // Gives back all that the process holds. What it has posted still lands.
  void detach(Process& process);
  // Takes all that its processes have posted so far.
  void drain_rings() const;

  // The process has crashed, or is about to exit with a failure.
  void note_failure(const Process& process, bool is_crash);
  // Whether something other than a transfer will happen in time, though no PE moves.
  bool awaits_time() const;

  // A pipe that closes when the job or the daemon ends.
  UniqueFd open_lifeline() const;
  // Ends its traffic, and tells its processes that the job is over.
  void cut_lifeline();
  void kill_all() const;
  // As the program of the PE `killer` has asked.
  void kill(Pe victim, Pe killer, int32_t status);
  // By a rule or by a peer, so that its death is no failure of its own.
  bool was_killed(Pe pe) const { return rules.has_killed(pe) || last_kills_.contains(pe); }
  // Ends the job if memory that any of its processes shares with the daemon has been overwritten.
  void check_guards();
  // Tells the user of the first time that a resource runs out. Programs often expect that, and try again.
  void note_exhaustion(Pe pe, const Exhausted& refusal);
  // Finishes its trace, summary, findings and recording.
  void close_monitors();

 private:
  // See JobRules::on_crash.
  bool crash(const faults::Rule& rule, std::span<const Pe> victims);
  bool are_shared_guards_intact() const;
  void end_damaged(std::optional<Pe> culprit);

  Identity identity_;
  Surroundings& surroundings_;
  std::shared_ptr<RunState> run_;
  std::shared_ptr<Services> services_;
  protocol::JobInfo info_;
  UniqueFd lifeline_;
  bool is_damaged_ = false;
  // Its place among the run's recordings, until it has closed its own.
  std::optional<size_t> recording_;
  std::bitset<resource_count> exhausted_;
  // A rule has crashed these, so any process of theirs that joins later dies too.
  std::set<Pe> crashed_;
  // For each PE that a peer has killed: the SIGKILL that follows if it does not exit by itself.
  std::map<Pe, Timer> last_kills_;

 public:
  JobTraffic traffic;
  LocalTransport local_transport;
  Scheduler scheduler;
  Outbox outbox{traffic, *services_};
  Barriers barriers;
  PmiStore pmi;
  Roster roster;
  JobRules rules;
  JobMonitors monitors;
  Sites sites;
  // Empty in real time.
  std::optional<Simulation> simulation;
  // While this is set, the job does not end with its last process.
  bool is_kept = false;
};

}  // namespace gnisim::daemon
