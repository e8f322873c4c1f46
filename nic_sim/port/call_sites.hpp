// Numbers the call stacks from which a process posts, and tells the daemon of each once.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "nic_sim/model/types.hpp"

namespace gnisim::port {

class Port;

class CallSites {
 public:
  // Of the calling thread. 0 if the daemon does not want to know. `call` is null, or as for NoteSite.
  SiteId current(Port& port, const char* call);
  SiteId of_instruction(Port& port, const void* instruction);

 private:
  SiteId number(Port& port, const std::vector<const void*>& returns, const char* call);

  std::mutex mutex_;
  std::map<std::pair<std::vector<const void*>, std::string>, SiteId> known_;
};

}  // namespace gnisim::port
