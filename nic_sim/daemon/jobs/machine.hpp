// The simulated machine: which launches are open and which jobs run, with which credentials, and when they
// end.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nic_sim/daemon/injection/rule_book.hpp"
#include "nic_sim/daemon/jobs/launch.hpp"

namespace gnisim::daemon {

class Machine {
 public:
  // Throws faults::BadInput for a wrong rule among the defaults.
  Machine(protocol::JobOptions defaults, EventLoop& loop);

  EventLoop& loop() const { return surroundings_.loop; }
  const Router& router() const { return surroundings_.router; }
  Rings& rings() { return surroundings_.rings; }
  RuleBook& rules() { return rules_; }
  const RuleBook& rules() const { return rules_; }
  // The daemon's, also in a child of it.
  pid_t pid() const { return pid_; }
  int32_t spare_cores() const { return cores_ - attached_; }
  bool is_simulating() const { return simulated_processes_ != 0; }

  // Finds the launch with the request's bare key, or makes a new one.
  Launch& open_launch(protocol::OpenLaunch request);
  // Refuses one that has ended.
  Launch& launch(LaunchId id);
  // Ends its jobs.
  void close_launch(LaunchId id);
  const std::map<LaunchId, Launch>& launches() const { return launches_; }
  // Those of one launch, or of all.
  std::vector<Job*> jobs(std::optional<LaunchId> only = {}) const;
  // A daemon that was started for one launch ends when this holds.
  bool has_finished_work() const { return last_launch_ != 0 && launches_.empty(); }

  // `part` is null for a job that runs wholly here.
  std::shared_ptr<Job> start_job(Launch& launch, const std::string& group, const std::string& program,
                                 const std::vector<protocol::CommandShape>& commands,
                                 const JobPart* part = nullptr);
  // The job that the process belongs to. The first rank of another launcher starts it.
  std::shared_ptr<Job> job_for(const protocol::Attach& request);
  std::shared_ptr<Process> attach(Job& job, Pe pe, pid_t pid, UniqueFd memory_file);
  void detach(const std::shared_ptr<Job>& job, Process& process);
  void abort(const std::shared_ptr<Job>& job, int status);
  void end_if_deserted(const std::weak_ptr<Job>& job);

  std::function<void(LaunchId)> after_launch = [](LaunchId /*closed*/) {};

 private:
  std::shared_ptr<CredentialSet> credentials_for(const std::string& protection_domain);
  std::shared_ptr<Services> services_for(const Launch& launch, const Placement& placement);
  void end_job(Launch& launch, std::string group);
  void close_if_unused(LaunchId id);
  void await_first_process(LaunchId id, pid_t process);

  protocol::JobOptions defaults_;
  Surroundings surroundings_;
  int32_t cores_;
  pid_t pid_ = getpid();
  int32_t attached_ = 0;
  int32_t simulated_processes_ = 0;
  uint32_t last_launch_ = 0;
  uint32_t last_job_;
  bool has_had_job_ = false;
  std::array<std::weak_ptr<CredentialSet>, credential_sets> credentials_;
  RuleBook rules_;
  std::map<LaunchId, Launch> launches_;
};

}  // namespace gnisim::daemon
