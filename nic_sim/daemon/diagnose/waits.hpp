// Puts what a thread has published of its wait into words.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "nic_sim/daemon/jobs/job.hpp"

namespace gnisim::daemon {

class Waits {
 public:
  // `others` are PEs that wait in groups, and that this daemon cannot see.
  Waits(const Job& job, const std::vector<protocol::Presence>& others);

  // As in "waiting for the barrier, which lacks PE 2". Empty for a thread that is running.
  std::string describe(const Process& process, const WaitSlot& slot);

  // The PEs here that wait in groups.
  std::vector<protocol::Presence> presence() const;

 private:
  std::string describe_missing(const Process& process, const WaitSlot& slot);

  const Job& job_;
  // The PEs that wait in each group.
  std::map<uint64_t, std::set<uint32_t>> present_;
};

}  // namespace gnisim::daemon
