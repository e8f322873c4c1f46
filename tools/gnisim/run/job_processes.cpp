#include "tools/gnisim/run/job_processes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"
#include "tools/gnisim/programs.hpp"

namespace gnisim::command {
namespace {

std::set<pid_t> children_of(pid_t parent) {
  std::set<pid_t> children;
  for (const auto& [its_parent, child] : process_tree()) {
    if (its_parent == parent) children.insert(child);
  }
  return children;
}

}  // namespace

JobProcesses::JobProcesses(const Plan& plan, const protocol::LaunchOpened& opened, pid_t daemon)
    : plan_(plan),
      opened_(opened),
      daemon_(daemon),
      earlier_children_(children_of(getpid())),
      variables_file_(
          checked(memfd_create(protocol::told_file_name, MFD_CLOEXEC), "cannot make a file in memory")) {
  fcntl(variables_file_.get(), F_SETFL, O_APPEND);
  // With SIGCHLD ignored, as a parent may have left it, the kernel would discard the exit statuses.
  signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  getrlimit(RLIMIT_NOFILE, &original_files_);
  const rlimit raised{original_files_.rlim_max, original_files_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
}

// The child never touches the launcher's event loop, whose descriptors all close on exec.
void JobProcesses::start(const Plan::Command& command, Pe pe, const Outputs& outputs,
                         const sigset_t& signal_mask) {
  const pid_t launcher = getpid();
  const pid_t child = checked(fork(), "cannot start a process");
  if (child != 0) {
    running_[child] = pe;
    return;
  }
  // A PE dies with us. Another launcher gets SIGTERM instead, so that it can end its ranks.
  prctl(PR_SET_PDEATHSIG, are_pes() ? SIGKILL : SIGTERM);
  if (getppid() != launcher) _exit(own_error_status);
  if (outputs[0]) {
    dup2(outputs[0].get(), STDOUT_FILENO);
    dup2(outputs[1].get(), STDERR_FILENO);
  }
  // Under --gdb, Ctrl-C is meant for the debugger, and must not end the other PEs.
  if (plan_.options.debugged_pe && !is_debugged(pe)) signal(SIGINT, SIG_IGN);
  // Under Yama this lets the daemon take the stacks of a PE that has yet to join. It admits descendants too.
  prctl(PR_SET_PTRACER, earlier_children_.contains(daemon_) ? launcher : daemon_);
  if (are_pes() && pe != plan_.options.debugged_pe.value_or(Pe{0}))
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  set_variables(command, pe);
  if (plan_.cpu_seconds) {
    const rlimit cpu{*plan_.cpu_seconds, *plan_.cpu_seconds + 1};
    setrlimit(RLIMIT_CPU, &cpu);
  }
  setrlimit(RLIMIT_NOFILE, &original_files_);
  sigprocmask(SIG_SETMASK, &signal_mask, nullptr);
  become(is_debugged(pe) ? under_gdb(command.words) : command.words);
}

void JobProcesses::set_variables(const Plan::Command& command, Pe pe) const {
  protocol::Variables variables;
  if (are_pes()) {
    variables = protocol::pe_variables(opened_.job, pe, opened_.node_of_pe[raw(pe)]);
    std::ranges::move(protocol::node_variables(getenv(protocol::socket_variable), opened_.launch,
                                               opened_.topology, opened_.node_of_pe[raw(pe)]),
                      std::back_inserter(variables));
    variables.emplace_back(protocol::pe_variable, std::to_string(raw(pe)));
  }
  variables.insert(variables.end(), command.variables.begin(), command.variables.end());
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  write_all(variables_file_.get(), protocol::told_record());
}

std::optional<PeExit> JobProcesses::reap(pid_t pid) {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(pid, &status, WNOHANG)) > 0;) {
    if (const auto ended = running_.extract(child)) return PeExit{ended.mapped(), status};
  }
  return std::nullopt;
}

void JobProcesses::kill_pe(Pe pe) const {
  for (const auto& [pid, its_pe] : running_) {
    if (its_pe == pe) kill(pid, SIGKILL);
  }
}

void JobProcesses::signal_all(int signal) const {
  for (const auto& [pid, pe] : running_) kill(pid, signal);
}

void JobProcesses::signal_all_but_debugger(int signal) const {
  for (const auto& [pid, pe] : running_) {
    if (!is_debugged(pe)) {
      kill(pid, signal);
    } else if (signal == SIGTERM) {
      for (const pid_t program : children_of(pid)) kill(program, signal);
    }
  }
}

void JobProcesses::kill_orphans() const {
  // The children of each orphan become ours when it dies, so the search repeats until it finds none.
  for (bool found = true; std::exchange(found, false);) {
    for (const pid_t pid : children_of(getpid())) {
      found |= !earlier_children_.contains(pid) && kill(pid, SIGKILL) == 0 && waitpid(pid, nullptr, 0) == pid;
    }
  }
}

}  // namespace gnisim::command
