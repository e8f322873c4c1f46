// Numbers the call stacks from which a process posts, and tells the daemon of each once.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "nic_sim/model/types.hpp"

namespace gnisim::port {

class Port;

class CallSites {
 public:
  // Of the calling thread. 0 if the daemon does not want to know.
  SiteId current(Port& port);

 private:
  std::mutex mutex_;
  std::map<std::vector<void*>, SiteId> known_;
};

}  // namespace gnisim::port
