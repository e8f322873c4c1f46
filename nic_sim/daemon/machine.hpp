// The simulated machine: which jobs run, on which nodes, with which credentials.
#pragma once

#include "nic_sim/daemon/job.hpp"
#include "nic_sim/daemon/process.hpp"
#include "nic_sim/daemon/rule_book.hpp"

namespace gnisim::daemon {

class Machine {
 public:
  // Throws faults::BadInput for a wrong rule among the defaults.
  Machine(protocol::JobOptions defaults, Timers timers);

  // Finds the launch with the request's bare key, or makes a new one.
  Launch& open_launch(protocol::OpenLaunch request);
  // Other hosts take the `id` that the head host has given it.
  std::shared_ptr<Job> start_spanning_job(Launch& launch, std::optional<JobId> id, Hosts& hosts,
                                          std::vector<HostId> host_of_pe);
  void end_if_deserted(const std::weak_ptr<Job>& job);
  // Refuses one that has ended.
  Launch& launch(LaunchId id);
  // Ends its jobs.
  void close_launch(LaunchId id);
  const std::map<LaunchId, Launch>& launches() const { return launches_; }
  // A daemon that was started for one launch ends when this holds.
  bool has_finished_work() const { return last_launch_ != 0 && launches_.empty(); }

  RuleBook& rules() { return rules_; }
  const RuleBook& rules() const { return rules_; }
  // Counts up whenever traffic may be held for a rule or a job that has gone.
  uint64_t removals() const { return rules_.removals() + jobs_ended_; }

  std::shared_ptr<Process> attach(const protocol::Attach& request, pid_t pid, UniqueFd memory_file);
  void detach(Process& process);
  void abort(const std::shared_ptr<Job>& job, int status);

  // Null for an address that no job has.
  Nic* nic(NicAddress address) const { return raw(address) < nics_.size() ? nics_[raw(address)] : nullptr; }
  // Those of running jobs, each once.
  const std::vector<Partition*>& partitions() const { return partitions_; }
  // The daemon's, also in a child of it.
  pid_t pid() const { return pid_; }
  int32_t spare_cores() const { return cores_ - attached_; }

 private:
  std::shared_ptr<CredentialSet> credentials_for(const std::string& protection_domain);
  Job::Placement place(const Launch& launch, const std::vector<protocol::CommandShape>& commands) const;
  std::shared_ptr<Job> start_job(Launch& launch, const std::string& group, const std::string& program,
                                 const std::vector<protocol::CommandShape>& commands);
  void end_job(Launch& launch, std::string group);
  void close_if_unused(LaunchId id);
  void await_first_process(LaunchId id, pid_t process);
  void publish_load();

  protocol::JobOptions defaults_;
  Timers timers_;
  int32_t cores_;
  pid_t pid_ = getpid();
  int32_t attached_ = 0;
  uint32_t last_launch_ = 0;
  uint32_t last_job_;
  std::array<std::weak_ptr<CredentialSet>, credential_sets> credentials_;
  std::vector<Nic*> nics_;
  std::vector<Partition*> partitions_;
  std::map<LaunchId, Launch> launches_;
  RuleBook rules_;
  uint64_t jobs_ended_ = 0;
};

}  // namespace gnisim::daemon
