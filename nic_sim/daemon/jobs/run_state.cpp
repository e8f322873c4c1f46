#include "nic_sim/daemon/jobs/run_state.hpp"

#include <utility>

#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {

protocol::Judgement RunState::judge() {
  notices.tell_of_repeats();
  if (has_check_errors) rules.tell_of_hits();
  protocol::Judgement judgement{notices.take_lines()};
  if (std::exchange(is_judged, true)) return judgement;
  judgement.course = std::move(course);
  judgement.course.choices = faults::format_choices(recordings);
  judgement.course.digest = faults::format_digests(recordings);
  rules.judge(judgement);
  if (has_check_errors) judgement.status = protocol::misuse_status;
  // Another launcher that keeps going may not tell how its ranks have ended.
  if (settings.keeps_going && failure_status != 0) judgement.status = failure_status;
  judgement.has_killed = has_killed;
  return judgement;
}

void RunState::note_failure(protocol::Symptom symptom, int32_t status) {
  if (failure_status != 0) return;
  failure_status = status;
  course.symptoms.push_back(std::move(symptom));
}

}  // namespace gnisim::daemon
