#include "nic_sim/daemon/links/spanning_job.hpp"

#include <algorithm>

namespace gnisim::daemon {

SpanningJob::SpanningJob(Machine& its_machine, Hosts& its_hosts, Launch& launch, std::optional<JobId> id,
                         std::vector<HostId> host_of_pe)
    : machine(its_machine),
      hosts(its_hosts),
      map(std::move(host_of_pe), hosts.own(), machine.router()),
      forwarding(hosts, map),
      job(start_job(launch, id)),
      target(job->services()),
      rules(job->rules, job->scheduler, hosts) {
  job->is_kept = true;
  job->services().context.forwarder = &forwarding;
  // The news goes by way of the head host, so that it follows the barriers that the PE has passed.
  job->roster.on_end = [this](Pe pe) {
    hosts.tell(head_host, protocol::PeEnded{pe, job->roster.member(pe).has_died});
  };
  for (const Nic* nic : job->nics()) {
    const HostId host = map.of(nic->first_pe());
    if (!nic->is_here())
      job->scheduler.route(nic->address(),
                           transports_.try_emplace(host, job->scheduler, hosts, host).first->second);
  }
}

std::shared_ptr<Job> SpanningJob::start_job(Launch& launch, std::optional<JobId> id) {
  JobPart part = map.own_part();
  part.id = id;
  if (!hosts.is_head()) part.other_sink = &forwarding;
  return machine.start_job(launch, launch.request.bare_key, launch.request.program,
                           {{static_cast<uint32_t>(part.is_here.size())}}, &part);
}

bool SpanningJob::are_links_idle() const {
  return std::all_of(transports_.begin(), transports_.end(),
                     [](const auto& to_host) { return to_host.second.is_idle(); });
}

void SpanningJob::pass_barrier() {
  if (hosts.is_head()) {
    if (++hosts_at_barrier_ != hosts.count()) return;
    hosts_at_barrier_ = 0;
    hosts.tell_others(protocol::PassBarrier{});
  }
  job->barriers.open_job_barrier();
}

void SpanningJob::cut_off(HostId host) const {
  for (Nic* nic : job->nics()) {
    if (map.of(nic->first_pe()) == host) nic->cut_off();
  }
  job->services().datagrams.note_cut_off();
}

}  // namespace gnisim::daemon
