// A launch is the options that one `gnisim run` has given, and the jobs that run under them.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "nic_sim/daemon/jobs/job.hpp"

namespace gnisim::daemon {

// One of the machine's sets of credentials, held while any launch uses it.
struct CredentialSet {
  uint32_t number = 0;
  // If jobs share the set, this is the name that they give, and they share their services and fabric too.
  std::string protection_domain;
  std::weak_ptr<Services> services;
};

struct Launch {
  // A bare launch has no launcher: the processes of a job that another program has started opened it.
  bool is_bare() const { return !request.bare_key.empty(); }
  protocol::Judgement judge() const {
    for (const auto& [group, job] : jobs) job->close_monitors();
    // If the ranks have all run elsewhere, their own daemons have judged the rules.
    run->is_judged |= request.may_run_elsewhere && !has_had_job;
    return run->judge();
  }

  LaunchId id{};
  protocol::OpenLaunch request;
  std::shared_ptr<RunState> run;
  std::shared_ptr<CredentialSet> credentials;
  // By group. The empty one is the job that gnisim starts itself.
  std::map<std::string, std::shared_ptr<Job>> jobs;

  bool has_had_job = false;
  // See ShareStream.
  std::vector<UniqueFd> streams;
};

}  // namespace gnisim::daemon
