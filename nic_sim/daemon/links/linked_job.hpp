// All that the requests of a job which spans hosts work on.
#pragma once

#include <functional>
#include <string_view>

#include "nic_sim/daemon/jobs/caller.hpp"
#include "nic_sim/daemon/links/joint_hangs.hpp"

namespace gnisim::daemon {

// Answers a request of the control socket as a daemon on one host would.
using ServeLocally =
    std::function<void(Caller& caller, uint16_t number, std::string_view body, const Respond&)>;

struct LinkedJob {
  const Examiner& examiner;
  const Hangs& local_hangs;
  ServeLocally serve_locally;
  std::function<bool(Pe)> is_coming;
  SpanningJob spanning;
  JointEnding ending{spanning, is_coming};
  JointHangs hangs{spanning, ending, local_hangs};
};

}  // namespace gnisim::daemon
