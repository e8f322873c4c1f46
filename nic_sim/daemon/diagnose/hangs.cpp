#include "nic_sim/daemon/diagnose/hangs.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include "nic_sim/observe/status_text.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {

void Hangs::watch(const Launch& launch) {
  const LaunchId id = launch.id;
  const auto [entry, is_new] = watches_.try_emplace(id);
  if (!is_new) return;
  Watch& watch = entry->second;
  watch.next_look = machine_.loop().after(DeadlockWatch::period, [this, id] { look_again(id); });
  if (const auto timeout = launch.request.bare_timeout_ns)
    watch.deadline = machine_.loop().after(std::min(Duration(*timeout), faults::time_max),
                                           [this, id] { give_up(id, out_of_time); });
}

void Hangs::look_again(LaunchId id) {
  if (!machine_.launches().contains(id)) return static_cast<void>(watches_.erase(id));
  const Launch& launch = machine_.launch(id);
  Watch& watch = watches_.at(id);
  std::map<JobId, DeadlockWatch> before = std::exchange(watch.jobs, {});
  for (const auto& [group, job] : launch.jobs) {
    job->check_guards();
    if (!(watch.jobs[job->id()] = before[job->id()]).is_certain(*job)) continue;
    watches_.erase(id);
    return launch.is_bare() ? give_up(id, deadlocked)
                            : launch.run->notices.tell_launcher(protocol::deadlock_found);
  }
  watch.next_look = machine_.loop().after(DeadlockWatch::period, [this, id] { look_again(id); });
}

void Hangs::give_up(LaunchId id, const std::string& why) const {
  if (!machine_.launches().contains(id)) return;
  const auto conclude = [this, id, why](const std::string& diagnosis) {
    if (explain(id, why, diagnosis)) end(id);
  };
  try {
    examiner_.diagnose({id}, conclude);
  } catch (const std::system_error& error) {
    conclude(error.what());
  }
}

bool Hangs::explain(LaunchId id, const std::string& why, const std::string& diagnosis) const {
  if (!machine_.launches().contains(id)) return false;
  RunState& run = *machine_.launch(id).run;
  run.notices.say(why + (run.settings.holds_on_hang ? "; it is kept for gnisim attach" : "; ending it"));
  for (Job* job : machine_.jobs(id)) job->monitors.note_ending({why, protocol::hang_status});
  const auto report = observe::Json::parse(diagnosis, nullptr, false);
  for (std::string& line : report.is_object() ? observe::describe_hang(report)
                                              : observe::Lines{"the stacks could not be taken: " + diagnosis})
    run.notices.say(std::move(line));
  run.rules.tell_of_hits();
  return !run.settings.holds_on_hang;
}

void Hangs::end(LaunchId id) const {
  // The processes get this long to exit by themselves, with the status of a hang.
  constexpr std::chrono::seconds exit_grace{1};
  const Launch& launch = machine_.launch(id);
  launch.run->rules.tell_of_hits();
  for (std::string& line : launch.judge().lines) launch.run->notices.say(std::move(line));
  for (const auto& [group, job] : launch.jobs) {
    for (const Process* process : job->roster.processes())
      process->page().exit_status = protocol::hang_status;
    job->cut_lifeline();
  }
  const auto close = [this, id] {
    if (machine_.launches().contains(id)) machine_.close_launch(id);
  };
  machine_.loop().after(exit_grace, close).detach();
}

}  // namespace gnisim::daemon
