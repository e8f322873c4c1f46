// A launch is the options that one `gnisim run` gave, and what has come of them in its jobs.
#pragma once

#include <map>

#include "nic_sim/daemon/notices.hpp"
#include "nic_sim/daemon/punctuality.hpp"
#include "nic_sim/daemon/timers.hpp"
#include "nic_sim/faults/injector.hpp"
#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/protocol/command_messages.hpp"

namespace gnisim::daemon {

class Hosts;
class Job;
class Partition;

// One of the machine's sets of credentials, held while any launch uses it.
struct CredentialSet {
  uint32_t number = 0;
  // Set if jobs share it, and with it their fabric.
  std::string protection_domain;
  std::weak_ptr<Partition> partition;
};

// The request's options over the daemon's.
struct Settings {
  bool is_observed() const { return check || stats || !trace.empty(); }
  // Refuses what the chip cannot be. `pes` is 0 if the job's size is not known yet.
  Settings(const protocol::JobOptions& defaults, const protocol::JobOptions& options, uint64_t pes,
           int32_t cores);

  Chip chip;
  uint32_t pes_per_node;
  Amounts limits;
  std::string protection_domain;
  bool no_bypass;
  bool explain;
  bool is_seed_given;
  uint64_t seed;
  bool is_shape_given;
  Topology topology;
  std::optional<Timing> timing;
  double time_scale = 1;
  bool chaos;
  bool check;
  bool stats;
  std::string trace;
  std::string findings;
  bool holds_on_hang;
  bool is_explored;
  bool is_in_lockstep;
};

// What its jobs share with a launch. They may outlast it by a little.
struct RunState {
  RunState(Settings its_settings, bool is_bare);

  // Says the seed once, unless the user gave it.
  void tell_seed();
  // Takes the place of an earlier one with the same `key`.
  void record_disturbance(const std::string& key, std::string rule);
  protocol::Judgement judge();

  struct RuleRecord {
    std::shared_ptr<faults::Tally> tally;
    // It was meant for this run, so the user hears if it never hits.
    bool is_own = false;
  };

  Settings settings;
  bool has_launcher;
  // As the run began.
  int crowding = host_crowding();
  ProgramClock clock;
  Notices notices;
  // Removed rules too.
  std::map<RuleId, RuleRecord> rules;
  Punctuality punctuality;
  std::vector<std::string> disturbances;
  std::unordered_map<std::string, size_t> disturbance_places;
  // Those that its jobs have written.
  std::set<std::string> files;
  bool has_check_errors = false;
  bool has_told_seed = false;
  bool is_judged = false;
};

struct Launch {
  LaunchId id{};
  protocol::OpenLaunch request;
  std::shared_ptr<RunState> run;
  std::shared_ptr<CredentialSet> credentials;
  // By group: the empty one is the job that gnisim starts itself.
  std::map<std::string, std::shared_ptr<Job>> jobs;

  // The process that holds it open, whose descendants are its PEs.
  pid_t launcher = 0;
  bool has_had_job = false;
  // Only for a job that spans hosts.
  Hosts* hosts = nullptr;
  std::vector<HostId> host_of_pe;

  protocol::Judgement judge() const;
  bool is_bare() const { return !request.bare_key.empty(); }
  // 0 if it is not known yet.
  uint64_t pes() const;
};

uint64_t count_pes(const std::vector<protocol::CommandShape>& commands);

}  // namespace gnisim::daemon
