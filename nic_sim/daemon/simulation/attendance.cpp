#include "nic_sim/daemon/simulation/attendance.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::daemon {

Attendance::Attendance(uint32_t pes, bool are_exits_reported)
    : members_(pes), are_exits_reported_(are_exits_reported) {
  for (uint32_t pe = 0; pe < pes; ++pe) review(Pe{pe});
}

uint32_t Attendance::add(const Process& process) {
  Member& joining = members_.at(raw(process.pe));
  joining.processes[process.token] = {joining.processes_seen};
  review(process.pe);
  return joining.processes_seen++;
}

void Attendance::remove(const Process& process) {
  members_.at(raw(process.pe)).processes.erase(process.token);
  review(process.pe);
}

bool Attendance::note_thread(const Process& process) {
  if (std::exchange(members_.at(raw(process.pe)).processes.at(process.token).has_asked, true)) return false;
  review(process.pe);
  return true;
}

void Attendance::note_exit(Pe pe) {
  members_.at(raw(pe)).has_exited = true;
  review(pe);
}

void Attendance::review(Pe pe) {
  const Member& its = member(pe);
  const bool takes_turns = std::any_of(its.processes.begin(), its.processes.end(),
                                       [](const auto& entry) { return entry.second.has_asked; });
  // Another launcher tells nothing, but is sure to end the job after a crash.
  const bool is_about_to_change =
      its.has_crashed || (!its.has_exited && (are_exits_reported_ || its.processes_seen == 0));
  awaited_.erase(pe);
  absent_.erase(pe);
  if (its.processes.empty() ? is_about_to_change : !takes_turns) awaited_.insert(pe);
  if (!its.has_exited && !takes_turns) absent_.insert(pe);
}

}  // namespace gnisim::daemon
