#include "nic_sim/daemon/jobs/run_state.hpp"

#include <utility>

#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {

protocol::Judgement RunState::judge() {
  notices.tell_of_repeats();
  protocol::Judgement judgement{notices.take_lines()};
  if (std::exchange(is_judged, true)) return judgement;
  rules.judge(judgement);
  if (has_check_errors) judgement.status = protocol::misuse_status;
  return judgement;
}

}  // namespace gnisim::daemon
