#include "nic_sim/daemon/jobs/run_state.hpp"

#include <algorithm>
#include <utility>

#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {

protocol::Judgement RunState::judge() {
  notices.tell_of_repeats();
  protocol::Judgement judgement{notices.take_lines()};
  if (std::exchange(is_judged, true)) return judgement;
  judgement.course = std::move(course);
  judgement.course.choices = faults::format_choices(recordings);
  judgement.course.digest = faults::format_digests(recordings);
  rules.judge(judgement);
  if (has_check_errors) judgement.status = protocol::misuse_status;
  return judgement;
}

void RunState::note_symptom(Pe pe, std::string text) {
  auto& symptoms = course.symptoms;
  if (std::all_of(symptoms.begin(), symptoms.end(),
                  [](const protocol::Symptom& symptom) { return symptom.is_finding; }))
    symptoms.push_back({pe, std::move(text)});
}

}  // namespace gnisim::daemon
