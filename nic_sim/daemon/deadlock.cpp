#include "nic_sim/daemon/deadlock.hpp"

#include <algorithm>

#include "nic_sim/host/proc.hpp"

namespace gnisim::daemon {
namespace {

// The first look may have begun before we did.
constexpr uint32_t looks_needed = 2;

// One that may yet join the job, and help.
bool has_outside_child(const Job& job) {
  std::set<pid_t> inside;
  for (const Job::Member& member : job.members()) {
    for (const Process* process : member.processes) inside.insert(process->pid);
  }
  const auto tree = process_tree();
  return std::any_of(tree.begin(), tree.end(), [&](const auto& pair) {
    return inside.contains(pair.first) && !inside.contains(pair.second) &&
           process_status(pair.second).state != 'Z';
  });
}

// Its signal may end a wait.
bool has_timer(const Job& job) {
  return std::any_of(job.members().begin(), job.members().end(), [](const Job::Member& member) {
    return std::any_of(member.processes.begin(), member.processes.end(), [](const Process* process) {
      return !read_file("/proc/" + std::to_string(process->pid) + "/timers").empty();
    });
  });
}

}  // namespace

std::map<pid_t, DeadlockWatch::Seen> DeadlockWatch::look_at(const Job& job) {
  std::map<pid_t, Seen> threads;
  for (const Job::Member& member : job.members()) {
    if (member.is_far()) continue;
    if (member.in_flight != 0 || (member.processes.empty() && !member.exited)) return {};
    for (const Process* process : member.processes) {
      // It has ended, but for waiting on the other hosts.
      if (process->is_leaving && process->pe == Pe{0} && job.hosts() != nullptr) continue;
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
  // Another job may answer; and a program that joins one process after another may have more to come.
  const bool is_closed = job.run().settings.protection_domain.empty() &&
                         (!job.is_adopted() || job.processes_seen() == job.pes_on_host());
  const auto before = std::exchange(before_, is_closed ? look_at(job) : std::map<pid_t, Seen>());
  const auto is_stuck = [](const auto& then, const auto& now) {
    return then.first == now.first && then.second.epoch == now.second.epoch &&
           now.second.looks - then.second.looks >= looks_needed;
  };
  return !before.empty() &&
         std::equal(before.begin(), before.end(), before_.begin(), before_.end(), is_stuck) &&
         !has_outside_child(job) && !has_timer(job);
}

}  // namespace gnisim::daemon
