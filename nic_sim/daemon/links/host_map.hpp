// Which host runs each PE and each node of a job that spans hosts.
#pragma once

#include <vector>

#include "nic_sim/daemon/jobs/job.hpp"

namespace gnisim::daemon {

class HostMap {
 public:
  HostMap(std::vector<HostId> host_of_pe, HostId own, const Router& router)
      : host_of_pe_(std::move(host_of_pe)), own_(own), router_(router) {}

  HostId of(Pe pe) const { return host_of_pe_.at(raw(pe)); }
  // It gives this host for a node that the job does not have, since any host can say that.
  HostId of(NicAddress node) const {
    const Nic* nic = router_.nic(node);
    return nic != nullptr && !nic->is_here() ? of(nic->first_pe()) : own_;
  }

  // What this host runs. A node lies on one host.
  JobPart own_part() const {
    JobPart part;
    for (uint32_t pe = 0; pe < host_of_pe_.size(); ++pe) {
      part.is_here.push_back(host_of_pe_[pe] == own_);
      if (pe != 0 && host_of_pe_[pe] != host_of_pe_[pe - 1]) part.node_starts.insert(Pe{pe});
    }
    return part;
  }

 private:
  std::vector<HostId> host_of_pe_;
  HostId own_;
  const Router& router_;
};

}  // namespace gnisim::daemon
