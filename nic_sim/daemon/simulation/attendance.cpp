#include "nic_sim/daemon/simulation/attendance.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::daemon {

uint32_t Attendance::add(const Process& process) {
  Member& joining = members_.at(raw(process.pe));
  joining.processes[process.token] = {joining.processes_seen};
  review();
  return joining.processes_seen++;
}

void Attendance::remove(const Process& process) {
  members_.at(raw(process.pe)).processes.erase(process.token);
  review();
}

bool Attendance::note_thread(const Process& process) {
  if (std::exchange(members_.at(raw(process.pe)).processes.at(process.token).has_asked, true)) return false;
  review();
  return true;
}

void Attendance::note_exit(Pe pe) {
  members_.at(raw(pe)).has_exited = true;
  review();
}

void Attendance::review() {
  const auto takes_turns = [](const Member& member) {
    return std::any_of(member.processes.begin(), member.processes.end(),
                       [](const auto& entry) { return entry.second.has_asked; });
  };
  const auto is_awaited = [&](const Member& member) {
    if (!member.processes.empty()) return !takes_turns(member);
    // Another launcher tells nothing, but is sure to end the job after a crash.
    return member.has_crashed || (!member.has_exited && (are_exits_reported_ || member.processes_seen == 0));
  };
  const auto found = std::find_if(members_.begin(), members_.end(), is_awaited);
  awaited_ =
      found != members_.end() ? std::optional(static_cast<Pe>(found - members_.begin())) : std::nullopt;
  is_complete_ = std::all_of(members_.begin(), members_.end(),
                             [&](const Member& member) { return member.has_exited || takes_turns(member); });
}

}  // namespace gnisim::daemon
