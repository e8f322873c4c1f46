// The processes of a job, as the launcher's children: starts them, signals them and collects their exits.
// There is one for each PE, or a single one if the command is another launcher.
#pragma once

#include <sys/resource.h>

#include <array>
#include <csignal>
#include <map>
#include <set>

#include "nic_sim/host/unique_fd.hpp"
#include "tools/gnisim/run/pe_exit.hpp"
#include "tools/gnisim/run/plan.hpp"

namespace gnisim::command {

class JobProcesses {
 public:
  // The write ends that replace a process's standard output and error. Empty ones leave it the launcher's.
  using Outputs = std::array<UniqueFd, 2>;

  // Makes the launcher the reaper of all its descendants, and raises its limit on open files.
  JobProcesses(const Plan& plan, const protocol::LaunchOpened& opened, pid_t daemon);

  // Whether each process is a PE, and not another launcher.
  bool are_pes() const { return !opened_.node_of_pe.empty(); }
  bool is_debugged(Pe pe) const { return are_pes() && plan_.options.debugged_pe == pe; }
  size_t running() const { return running_.size(); }

  // Throws std::system_error.
  void start(const Plan::Command& command, Pe pe, const Outputs& outputs, const sigset_t& signal_mask);
  // Gives the next exit of a job's process, without waiting. `pid` is a child, or -1 for any.
  std::optional<PeExit> reap(pid_t pid);
  void kill_pe(Pe pe) const;
  void signal_all(int signal) const;
  // The debugger stays, and shows where its PE was. That PE alone gets SIGTERM, and nothing else.
  void signal_all_but_debugger(int signal) const;
  // Kills what the job's processes have started and left behind.
  void kill_orphans() const;

 private:
  void set_variables(const Plan::Command& command, Pe pe) const;

  const Plan& plan_;
  const protocol::LaunchOpened& opened_;
  pid_t daemon_;
  // Children that are not the job's: the daemon, and any children of a shell that became this process.
  std::set<pid_t> earlier_children_;
  rlimit original_files_{};
  // A copy of each process's variables, which its library reads if a wrapper has cleared the environment.
  UniqueFd variables_file_;
  std::map<pid_t, Pe> running_;
};

}  // namespace gnisim::command
