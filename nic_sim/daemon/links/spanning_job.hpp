// This host's part of a job that spans hosts: the job itself, and all that joins it to the other parts.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "nic_sim/daemon/jobs/machine.hpp"
#include "nic_sim/daemon/links/forwarding.hpp"
#include "nic_sim/daemon/links/remote_target.hpp"
#include "nic_sim/daemon/links/remote_transport.hpp"
#include "nic_sim/daemon/links/shared_rules.hpp"

namespace gnisim::daemon {

class SpanningJob {
 public:
  // Starts the job in the launch. Other hosts take the `id` that the head host has given it.
  SpanningJob(Machine& its_machine, Hosts& its_hosts, Launch& launch, std::optional<JobId> id,
              std::vector<HostId> host_of_pe);
  SpanningJob(const SpanningJob&) = delete;

  LaunchId launch() const { return job->identity().launch; }
  bool is_running() const { return machine.launches().contains(launch()); }
  // No step of this host is on its way, or its reply.
  bool are_links_idle() const;
  // On the head host, another host's PEs have all arrived. On any other, all PEs have.
  void pass_barrier();
  // Nothing reaches that host's nodes from now on.
  void cut_off(HostId host) const;

  Machine& machine;
  Hosts& hosts;
  const HostMap map;
  Forwarding forwarding;
  const std::shared_ptr<Job> job;
  RemoteTarget target;
  SharedRules rules;

 private:
  std::shared_ptr<Job> start_job(Launch& launch, std::optional<JobId> id);

  std::map<HostId, RemoteTransport> transports_;
  uint32_t hosts_at_barrier_ = 0;
};

}  // namespace gnisim::daemon
