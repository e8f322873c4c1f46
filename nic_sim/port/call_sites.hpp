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
  SiteId number(Port& port, const std::vector<const void*>& returns);

  std::mutex mutex_;
  std::map<std::vector<const void*>, SiteId> known_;
};

}  // namespace gnisim::port
