// The rules that stand on a daemon, and which runs and jobs each is for.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "nic_sim/daemon/injection/job_rules.hpp"
#include "nic_sim/protocol/command_messages.hpp"

namespace gnisim::daemon {

class RuleBook {
 public:
  // The whole daemon, one launch, or one of its jobs.
  struct Scope {
    std::optional<LaunchId> launch;
    std::optional<JobId> job;
  };

  // Whatever takes a rule's text throws faults::BadInput for a wrong one, and then has changed nothing.
  explicit RuleBook(const protocol::JobOptions& defaults);

  // Takes the run's own rules, and gives it the daemon's. `pes` is 0 if the size of its job is not known yet.
  void open_run(LaunchId launch, RunRules& run, const std::vector<protocol::RuleText>& own, uint64_t pes);
  void close_run(LaunchId launch);
  void add_job(LaunchId launch, JobId id, JobRules& job);
  void remove_job(LaunchId launch, JobId id) { runs_.at(launch).jobs.erase(id); }

  // Refuses a job that is not running.
  Scope scope_of(std::optional<JobId> job) const;
  RuleId add(const protocol::RuleText& text, Scope scope);
  // These two go by what a job of `scope` can see, and leave alone what other jobs share.
  void remove(RuleId id, Scope scope);
  void clear(Scope scope);
  std::vector<protocol::RuleListed> list(Scope scope) const;

 private:
  struct Entry {
    std::shared_ptr<const faults::Rule> rule;
    Scope scope;
    // The hits in runs that have closed.
    uint64_t past_hits = 0;
  };
  struct OpenRun {
    RunRules* rules;
    std::map<JobId, JobRules*> jobs;
  };

  void check_room(size_t more, std::optional<LaunchId> launch) const;

  Chip default_chip_;
  std::map<RuleId, Entry> entries_;
  std::map<LaunchId, OpenRun> runs_;
  uint32_t last_id_ = 0;
};

}  // namespace gnisim::daemon
