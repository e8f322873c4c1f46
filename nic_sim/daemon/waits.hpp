// Puts what a thread has published of its wait into words.
#pragma once

#include "nic_sim/daemon/machine.hpp"

namespace gnisim::daemon {

class Waits {
 public:
  Waits(const Machine& machine, const Job& job);

  // As in "waiting for the barrier, which lacks PE 2". Empty for a thread that is running.
  std::string describe(const Process& process, const WaitSlot& slot);

  // Of this host's PEs.
  std::vector<protocol::Presence> presence() const;

 private:
  std::string describe_missing(const Process& process, const WaitSlot& slot);

  const Machine& machine_;
  const Job& job_;
  // The PEs that wait in each group.
  std::map<uint64_t, std::set<uint32_t>> present_;
};

}  // namespace gnisim::daemon
