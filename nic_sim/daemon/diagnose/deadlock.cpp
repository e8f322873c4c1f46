#include "nic_sim/daemon/diagnose/deadlock.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "nic_sim/host/proc.hpp"

namespace gnisim::daemon {
namespace {

// The first look may have begun before we did.
constexpr uint32_t looks_needed = 2;

// Such a child may yet join the job, and help.
bool has_outside_child(const Job& job) {
  std::set<pid_t> inside;
  for (const Process* process : job.roster.processes()) inside.insert(process->pid);
  const auto tree = process_tree();
  return std::any_of(tree.begin(), tree.end(), [&](const auto& pair) {
    return inside.contains(pair.first) && !inside.contains(pair.second) &&
           process_status(pair.second).state != 'Z';
  });
}

// A timer's signal may end a wait.
bool has_timer(const Job& job) {
  const std::vector<Process*> processes = job.roster.processes();
  return std::any_of(processes.begin(), processes.end(),
                     [](const Process* process) { return has_posix_timer(process->pid); });
}

}  // namespace

std::map<pid_t, DeadlockWatch::Seen> DeadlockWatch::look_at(const Job& job) {
  std::map<pid_t, Seen> threads;
  if (job.awaits_time()) return {};
  for (uint32_t pe = 0; pe < job.roster.size(); ++pe) {
    const Roster::Member& member = job.roster.members()[pe];
    if (!member.is_here()) continue;
    if (job.scheduler.in_flight(Pe{pe}) != 0 || (member.processes.empty() && !member.has_exited)) return {};
    for (const Process* process : member.processes) {
      if (member.awaiting_verdict.contains(process->token)) continue;
      const size_t others = threads.size();
      for (const WaitSlot& slot : process->page().waits) {
        if (slot.state == WaitSlot::blocked) threads[slot.thread] = {slot.epoch, slot.looks};
      }
      if (threads.size() == others || threads.size() - others != threads_of(process->pid).size()) return {};
    }
  }
  return threads;
}

bool DeadlockWatch::is_certain(const Job& job) {
  // A simulation has told the launcher itself, if there is one.
  if (job.simulation && job.simulation->is_hung()) return !job.run().has_launcher;
  // Another job may answer; and a program that joins one process after another may have more to come.
  const bool is_closed = job.run().settings.protection_domain.empty() &&
                         (!job.is_adopted() || job.roster.processes_seen() == job.roster.pes_here());
  const auto now = is_closed ? look_at(job) : std::map<pid_t, Seen>();
  const auto is_in_same_wait = [](const auto& then, const auto& later) {
    return then.first == later.first && then.second.epoch == later.second.epoch;
  };
  if (before_.empty() ||
      !std::equal(before_.begin(), before_.end(), now.begin(), now.end(), is_in_same_wait)) {
    before_ = now;
    return false;
  }
  const auto has_looked = [](const auto& then, const auto& later) {
    return later.second.looks - then.second.looks >= looks_needed;
  };
  if (!std::equal(before_.begin(), before_.end(), now.begin(), has_looked)) return false;
  before_ = now;
  return !has_outside_child(job) && !has_timer(job);
}

}  // namespace gnisim::daemon
