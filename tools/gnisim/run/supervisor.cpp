#include "tools/gnisim/run/supervisor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/socket_file.hpp"
#include "nic_sim/host/system_error.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/status_text.hpp"
#include "nic_sim/protocol/verdicts.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/programs.hpp"
#include "tools/gnisim/run/preemption_threads.hpp"
#include "tools/gnisim/sdk/mpi.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;

constexpr std::array passed_on = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGABRT,
                                  SIGUSR1, SIGUSR2, SIGURG,  SIGWINCH};
constexpr std::array interruptions = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
// A crash makes its peers fail, and they may be reaped first. This long after a failure, a crash is still the
// cause.
constexpr Duration blame_window = 30ms;
constexpr Duration kill_grace = 1s;
// Another launcher has its ranks to end first.
constexpr Duration launcher_kill_grace = 2s;
// Programs that never finalize often end together, and lose nothing by it.
constexpr Duration unfinalized_grace = 3s;
// Ranks on other hosts keep the time themselves, and know who waits on what.
constexpr Duration far_timeout_grace = 5s;
// For a filter that a PE has left behind, as in `exec > >(tee log)`. What comes later is passed on in the
// background.
constexpr Duration late_output_grace = 1s;
constexpr Duration stalled_reader_patience = 300ms;
constexpr int signal_status = 128;

// An abort is often only a peer's failed assertion.
bool is_crash(int status) { return WIFSIGNALED(status) && WTERMSIG(status) != SIGABRT; }

std::set<pid_t> children_of(pid_t parent) {
  std::set<pid_t> children;
  for (const auto& [its_parent, child] : process_tree()) {
    if (its_parent == parent) children.insert(child);
  }
  return children;
}

std::string name_of_signal(int signal) {
  const char* abbreviation = sigabbrev_np(signal);
  return fmt::format("signal {} ({}{})", signal,
                     abbreviation != nullptr ? fmt::format("SIG{}, ", abbreviation) : "", strsignal(signal));
}

}  // namespace

Supervisor::Supervisor(const Plan& plan, const protocol::LaunchOpened& opened, protocol::Client& daemon,
                       UniqueFd daemon_pipe)
    : plan_(plan),
      opened_(opened),
      daemon_(daemon),
      daemon_pipe_(std::move(daemon_pipe)),
      earlier_children_(children_of(getpid())),
      told_(checked(memfd_create(protocol::told_file_name, MFD_CLOEXEC), "cannot make a file in memory")),
      verdict_{0, 0, opened.job} {
  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : passed_on) sigaddset(&watched, signal);
  for (const int signal : {SIGCHLD, SIGPIPE, SIGTTIN}) sigaddset(&watched, signal);
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &watched, &original_mask_);
  signals_ = UniqueFd(checked(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK), "cannot watch signals"));
  // So that what a PE leaves behind is ours to end.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  getrlimit(RLIMIT_NOFILE, &original_files_);
  const rlimit raised{original_files_.rlim_max, original_files_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  daemon_.ask_while_waiting([this] { return waits_for_daemon(); });
  if (plan.options.timeout) timeout_at_ = Clock::now() + *plan.options.timeout;
  if (!plan.options.job.holds_on_hang) output_deadline_ = timeout_at_;
  fcntl(told_.get(), F_SETFL, O_APPEND);
}

Verdict Supervisor::run() {
  show_notices();
  finish_output({});
  start_all();
  {
    // After the last fork.
    const PreemptionThreads preemption(plan_.pes);
    while (!running_.empty()) {
      wait_for_news(std::min({blame_at_, kill_at_, unfinalized_at_, timeout_at_}), true);
      relay_.pass_on();
      check_output();
      hear_daemon();
      take_signals();
      check_clocks();
    }
  }
  hear_daemon();
  relay_.take_all();
  if (first_failure_) blame(*first_failure_);
  if (verdict_.status != 0) kill_orphans();
  close_launch();
  finish_output(late_output_grace);
  if (!verdict_.is_output_stalled) relay_.leave_behind();
  return verdict_;
}

void Supervisor::check_output() {
  if (relay_.loss() == 0 || std::exchange(has_told_of_loss_, true)) return;
  say("cannot write the job's output: {}{}", std::strerror(relay_.loss()),
      running_.empty() ? "" : "; ending the job");
  if (verdict_.status == 0) fail_by_ourselves();
}

void Supervisor::finish_output(Duration grace) {
  for (const auto grace_end = Clock::now() + grace;; take_signals()) {
    const bool is_in_grace = Clock::now() < grace_end && interruption_ == 0;
    if (is_in_grace) relay_.pass_on();
    check_output();
    const auto waiting_since = relay_.waiting_since();
    auto next_look = is_in_grace && relay_.has_writers() ? grace_end : never;
    if (waiting_since == never && next_look == never) return check_output();
    if (waiting_since != never) {
      const auto given_up = std::max(waiting_since + stalled_reader_patience,
                                     interruption_ != 0 ? waiting_since : output_deadline_);
      if (Clock::now() >= given_up) break;
      next_look = std::min(next_look, given_up);
    }
    wait_for_news(next_look, is_in_grace);
  }
  if (std::exchange(verdict_.is_output_stalled, true) || verdict_.status != 0) return;
  verdict_.status = interruption_ != 0 ? signal_status + interruption_ : protocol::hang_status;
}

void Supervisor::fail_by_ourselves() {
  verdict_.is_own_error = true;
  end_job(own_error_status);
}

void Supervisor::close_launch() try {
  const protocol::Judgement judgement = daemon_.ask(protocol::CloseLaunch{});
  for (const std::string& line : judgement.lines) say("{}", line);
  if (verdict_.status == 0) verdict_.status = judgement.status;
  verdict_.disturbances = judgement.disturbances;
} catch (const protocol::DaemonGone&) {
  remove_once_deserted(socket_of(plan_.options.daemon).c_str());
  if (is_ending_) return;
  say("the daemon has ended before it could judge the run");
  fail_by_ourselves();
}

bool Supervisor::waits_for_daemon() {
  if (!warn_if_stopped(daemon_.daemon_pid(), has_warned_of_daemon_)) return true;
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : interruptions) {
    if (!is_ending_ && sigismember(&pending, signal) != 0) end_job(signal_status + signal);
  }
  if (!is_ending_ && Clock::now() >= timeout_at_) {
    say("the job has run out of time; ending it");
    end_job(protocol::hang_status);
  }
  return !is_ending_ && !is_giving_up_;
}

void Supervisor::start_all() try {
  uint32_t pe = 0;
  for (const Plan::Command& command : plan_.commands) {
    for (uint32_t count = 0; count < std::max(command.shape.pes, 1U); ++count) start(command, Pe{pe++});
  }
} catch (const std::system_error& error) {
  say("{}, with {} PEs running; use fewer, or raise the limits of ulimit", error.what(), running_.size());
  fail_by_ourselves();
}

void Supervisor::start(const Plan::Command& command, Pe pe) {
  std::array<UniqueFd, 2> outputs;
  const bool is_debugged = has_own_pes() && plan_.options.debugged_pe == pe;
  if ((plan_.options.tag_output || plan_.whole_lines) && !is_debugged) {
    const std::string tag = plan_.options.tag_output ? fmt::format("[{}] ", raw(pe)) : "";
    outputs = {relay_.add(STDOUT_FILENO, tag), relay_.add(STDERR_FILENO, tag)};
  }
  const pid_t launcher = getpid();
  const pid_t child = checked(fork(), "cannot start a process");
  if (child != 0) {
    running_[child] = pe;
    return;
  }
  // Another launcher gets the chance to end its ranks.
  prctl(PR_SET_PDEATHSIG, has_own_pes() ? SIGKILL : SIGTERM);
  if (getppid() != launcher) _exit(own_error_status);
  if (outputs[0]) {
    dup2(outputs[0].get(), STDOUT_FILENO);
    dup2(outputs[1].get(), STDERR_FILENO);
  }
  // Ctrl-C is for the debugger.
  if (plan_.options.debugged_pe && !is_debugged) signal(SIGINT, SIG_IGN);
  // Under Yama this lets the daemon take the stacks of a PE that has yet to join. It admits descendants too.
  prctl(PR_SET_PTRACER, earlier_children_.contains(daemon_.daemon_pid()) ? launcher : daemon_.daemon_pid());
  if (has_own_pes() && pe != plan_.options.debugged_pe.value_or(Pe{0}))
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  protocol::Variables variables = has_own_pes()
                                      ? protocol::pe_variables(opened_.job, pe, opened_.node_of_pe[raw(pe)])
                                      : protocol::Variables();
  if (has_own_pes()) variables.emplace_back(protocol::pe_variable, std::to_string(raw(pe)));
  variables.insert(variables.end(), command.variables.begin(), command.variables.end());
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  write_all(told_.get(), protocol::told_record());
  if (plan_.cpu_seconds) {
    const rlimit cpu{*plan_.cpu_seconds, *plan_.cpu_seconds + 1};
    setrlimit(RLIMIT_CPU, &cpu);
  }
  setrlimit(RLIMIT_NOFILE, &original_files_);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
  become(is_debugged ? under_gdb(command.words) : command.words);
}

void Supervisor::wait_for_news(Clock::time_point until, bool with_pes) {
  std::vector<pollfd> watches = {{signals_.get(), POLLIN, 0}};
  if (!running_.empty()) watches.push_back({daemon_pipe_.get(), POLLIN, 0});
  relay_.add_watches(watches, with_pes);
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Duration>(until - Clock::now(), 0s, 1h));
  poll(watches.data(), watches.size(), static_cast<int>(left.count()));
  relay_.take_news();
}

void Supervisor::take_signals() {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) == sizeof signal;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (std::count(interruptions.begin(), interruptions.end(), number) != 0) interruption_ = number;
    if (number == SIGCHLD) {
      // It names the one that ended first, which waitpid would not.
      reap(static_cast<pid_t>(signal.ssi_pid));
      reap();
    } else if (number != SIGPIPE && number != SIGTTIN && (signal.ssi_code != SI_KERNEL || number == SIGHUP)) {
      // The terminal's keys have reached the PEs by themselves.
      signal_all(number);
    }
  }
}

void Supervisor::reap(pid_t which) {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(which, &status, WNOHANG)) > 0;) {
    const auto ended = running_.extract(pid);
    if (!ended || is_ending_) continue;
    if (status == 0) {
      note_clean_exit(ended.mapped());
    } else if (!first_failure_ || (is_crash(status) && !is_crash(first_failure_->status))) {
      first_failure_ = {ended.mapped(), status};
      blame_at_ = std::min(blame_at_, Clock::now() + blame_window);
    }
  }
}

void Supervisor::note_clean_exit(Pe pe) try {
  if (has_own_pes() && daemon_.ask(protocol::NoteExit{pe}).left_pmi_open && plan_.requires_finalize &&
      !unfinalized_) {
    unfinalized_ = pe;
    unfinalized_at_ = Clock::now() + unfinalized_grace;
  }
} catch (const protocol::DaemonGone&) {
  // hear_daemon() reports it.
}

void Supervisor::show_notices() try {
  for (const std::string& line : daemon_.ask(protocol::FetchNotices{}).lines) say("{}", line);
} catch (const protocol::DaemonGone&) {
  // hear_daemon() reports it.
}

void Supervisor::hear_daemon() {
  int32_t status = 0;
  ssize_t count = -1;
  while (daemon_pipe_ && (count = read(daemon_pipe_.get(), &status, sizeof status)) > 0 &&
         status == protocol::notices_wait)
    show_notices();
  if (count < 0) return;
  if (count == 0) daemon_pipe_.reset();
  if (is_ending_) return;
  if (count != 0 && status == protocol::deadlock_found) return give_up("the job is deadlocked");
  if (count == 0) say("the daemon has ended, so the job cannot go on");
  // A PE that aborts has said why. A PE that failed before it may be the reason.
  if (count != 0) reap();
  if (count != 0 && first_failure_) return blame(*first_failure_);
  count == 0 ? fail_by_ourselves() : end_job(status);
}

void Supervisor::check_clocks() {
  const auto now = Clock::now();
  const auto is_due = [now](Clock::time_point& time) { return time <= now && (time = never, true); };
  if (is_due(blame_at_) && first_failure_) blame(*first_failure_);
  if (is_due(kill_at_)) signal_all(SIGKILL);
  if (is_due(unfinalized_at_) && !is_ending_ && unfinalized_) {
    say("PE {} exited without PMI_Finalize or dmapp_finalize; ending the job", raw(*unfinalized_));
    end_job(EXIT_FAILURE);
  }
  if (!is_due(timeout_at_) || is_ending_) return;
  if (may_run_elsewhere()) {
    timeout_at_ = now + far_timeout_grace;
  } else {
    give_up("the job has run out of time");
  }
}

bool Supervisor::may_run_elsewhere() try {
  const Words& words = plan_.commands.front().words;
  return plan_.pes == 0 && std::any_of(words.begin(), words.end(), is_launcher) &&
         !std::exchange(has_waited_for_others_, true) && has_no_job(daemon_);
} catch (const protocol::DaemonGone&) {
  return false;
}

void Supervisor::explain_waits() try {
  relay_.pass_on();
  for (const std::string& line : observe::describe_hang(observe::Json::parse(fetch_diagnosis(daemon_))))
    say("{}", line);
} catch (const std::exception& error) {
  say("{}", error.what());
}

void Supervisor::give_up(const std::string& why) {
  timeout_at_ = never;
  const bool holds = plan_.options.job.holds_on_hang;
  say("{}; {}", why, holds ? "it is kept" : "ending it");
  is_giving_up_ = !holds;
  explain_waits();
  if (holds)
    return say("for a debugger, run gnisim attach --daemon {} PE; to end the job, press Ctrl-C",
               plan_.options.daemon);
  end_job(protocol::hang_status);
}

void Supervisor::blame(Exit exit) {
  if (is_ending_) return;
  verdict_.signal = WIFSIGNALED(exit.status) ? WTERMSIG(exit.status) : 0;
  if (has_own_pes()) {
    verdict_.node = opened_.node_of_pe[raw(exit.pe)];
    say("PE {} {}{}", raw(exit.pe),
        verdict_.signal != 0 ? "was killed by " + name_of_signal(verdict_.signal)
                             : fmt::format("exited with status {}", WEXITSTATUS(exit.status)),
        running_.empty() ? "" : "; ending the job");
  }
  if (plan_.options.job.is_explored && has_own_pes() && !running_.empty()) explain_waits();
  end_job(verdict_.signal != 0 ? signal_status + verdict_.signal : WEXITSTATUS(exit.status));
}

void Supervisor::end_job(int status) {
  is_ending_ = true;
  verdict_.status = status;
  signal_all(SIGTERM);
  signal_all(SIGCONT);
  kill_at_ = Clock::now() + (has_own_pes() ? kill_grace : launcher_kill_grace);
}

void Supervisor::signal_all(int signal) const {
  for (const auto& [pid, pe] : running_) kill(pid, signal);
}

void Supervisor::kill_orphans() const {
  // Each one's own children become ours in turn.
  for (bool found = true; std::exchange(found, false);) {
    for (const pid_t pid : children_of(getpid())) {
      found |= !earlier_children_.contains(pid) && kill(pid, SIGKILL) == 0 && waitpid(pid, nullptr, 0) == pid;
    }
  }
}

}  // namespace gnisim::command
