// Notices that a job which spans hosts is deadlocked or out of time. The first host that is not lost keeps
// watch, and asks all whether they are stuck.
#pragma once

#include <string>
#include <vector>

#include "nic_sim/daemon/diagnose/hangs.hpp"
#include "nic_sim/daemon/links/joint_ending.hpp"

namespace gnisim::daemon {

class JointHangs {
 public:
  JointHangs(SpanningJob& spanning, JointEnding& ending, const Hangs& hangs);

  // Whether nothing on this host has moved, or could, since the last call. `lost` are the hosts that the
  // asker has lost.
  bool is_stuck(const std::vector<HostId>& lost);
  // Ends this host's part, as a hang.
  void end() const;

 private:
  void watch();
  void watch_later();
  void give_up(const std::string& why);

  SpanningJob& spanning_;
  Hosts& hosts_;
  JointEnding& ending_;
  const Hangs& hangs_;
  DeadlockWatch deadlock_;
  uint32_t rounds_stuck_ = 0;
  bool is_out_of_time_ = false;
  bool has_given_up_ = false;
  Timer next_watch_;
  Timer deadline_;
};

}  // namespace gnisim::daemon
