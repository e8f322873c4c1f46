// How --check disturbs a run, so that a race which is there is also seen.
//
// The first few posts from a site to a target linger, to meet those of other PEs. A non-blocking post is held
// until the program waits, so that what the program does to its buffer meanwhile shows. The checker knows
// nothing of this: it only reads the events.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "nic_sim/daemon/traffic/scheduler.hpp"

namespace gnisim::daemon {

class CheckHolds {
 public:
  explicit CheckHolds(Scheduler& scheduler) : scheduler_(scheduler) {}

  void attend(Transfer& transfer);
  void note_waiting(const Process& process) { release(process.token, true); }

 private:
  struct SiteHistory {
    std::map<Pe, uint32_t> posts;
    uint32_t never_awaited = 0;
    uint32_t passed = 0;
  };
  // The transfers of one process that are barred at the `program` gate, oldest first.
  struct Barred {
    std::vector<Transfer*> transfers;
    Timer patience;
  };

  SiteHistory& history_of(const Transfer& transfer);
  void note_passing(const Transfer& transfer);
  void release(uint32_t token, bool has_program_waited);

  Scheduler& scheduler_;

  std::map<std::pair<Pe, const Site*>, SiteHistory> sites_;
  // By the process's token.
  std::map<uint32_t, Barred> barred_;
};

}  // namespace gnisim::daemon
