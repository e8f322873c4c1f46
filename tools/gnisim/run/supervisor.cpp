#include "tools/gnisim/run/supervisor.hpp"

#include <algorithm>
#include <boost/asio/steady_timer.hpp>
#include <cstring>
#include <functional>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/socket_file.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/status_text.hpp"
#include "nic_sim/protocol/verdicts.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/run/job_processes.hpp"
#include "tools/gnisim/run/output_end.hpp"
#include "tools/gnisim/run/preemption_threads.hpp"
#include "tools/gnisim/run/signal_queue.hpp"
#include "tools/gnisim/sdk/mpi.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;

// All but the last three are passed on to the job. SIGPIPE and SIGTTIN are taken only so that they cannot end
// or stop the launcher.
constexpr std::array handled_signals = {SIGHUP,  SIGINT, SIGQUIT,  SIGTERM, SIGABRT, SIGUSR1,
                                        SIGUSR2, SIGURG, SIGWINCH, SIGCHLD, SIGPIPE, SIGTTIN};

// A crash makes its peers fail, and they may be reaped first. This long after a failure, a crash is still the
// cause. A simulation stands still at the first failure.
constexpr Duration blame_window = 30ms;
constexpr Duration kill_grace = 1s;
// Another launcher gets longer between SIGTERM and SIGKILL, because it has its ranks to end first.
constexpr Duration launcher_kill_grace = 2s;
// PEs that never finalize often end together, so the others get this long before one such exit ends the job.
constexpr Duration unfinalized_grace = 3s;
// Ranks on other hosts time out by themselves and can say who waits on what, so they get this long to do it.
constexpr Duration other_hosts_timeout_grace = 5s;
// A filter that a PE has left behind, as in `exec > >(tee log)`, gets this long to finish. What it writes
// later is passed on in the background.
constexpr Duration late_output_grace = 1s;

class Supervisor {
 public:
  Supervisor(const Plan& plan, const protocol::LaunchOpened& opened, protocol::Client& daemon,
             UniqueFd daemon_pipe);

  Verdict run();

 private:
  using Timer = boost::asio::steady_timer;

  // Our own lines go through the relay too, since standard error may be a pipe that nobody reads.
  template <class... Values>
  void say(fmt::format_string<Values...> text, Values&&... values) {
    relay_.say("gnisim: " + fmt::format(text, std::forward<Values>(values)...) + '\n');
  }

  // Gives nothing if the daemon has gone. hear_daemon() reports that, when it finds the pipe closed.
  template <class Message>
  std::optional<typename Message::Reply> ask(const Message& message) try {
    return daemon_.ask(message);
  } catch (const protocol::DaemonGone&) {
    return std::nullopt;
  }

  // The same, without waiting for a daemon that has been stopped.
  template <class Message>
  std::optional<typename Message::Reply> ask_briefly(const Message& message) {
    const bool was_giving_up = std::exchange(is_giving_up_, true);
    auto reply = ask(message);
    if (reply) is_giving_up_ = was_giving_up;
    return reply;
  }

  bool is_running() const { return processes_.running() != 0; }
  const char* ending_remark() const { return is_running() ? "; ending the job" : ""; }
  void start_all();
  void close_launch();

  void watch_signals();
  void watch_daemon();
  // Replaces what the timer was set for. The action is left out if the job's processes have ended by then.
  void set_timer(Timer& timer, Clock::time_point when, std::function<void()> action);
  void take_events();

  void take_signals();
  void reap(pid_t pid = -1);
  void note_clean_exit(Pe pe);
  void outlive(PeExit exit);
  void hear_daemon();
  void show_notices();
  // Called while a request to the daemon has no answer, and the loop does not run. Gives whether to wait on.
  bool waits_for_daemon();

  void check_output();
  // Waits until the output is written, and for up to `grace` for processes that the PEs have left behind.
  void finish_output(Duration grace);

  Duration time_left();
  void time_out();
  bool may_run_elsewhere();
  void explain_waits();
  void record_ending(const Ending& ending);
  void give_up(const std::string& why);
  // Makes it the verdict, unless an earlier failure is.
  void note_failure(PeExit exit);
  void blame(PeExit exit);
  void fail_by_own_error();
  void end_job(int status);

  const Plan& plan_;
  const protocol::LaunchOpened& opened_;
  protocol::Client& daemon_;
  JobProcesses processes_;

  boost::asio::io_context io_{1};
  SignalQueue signals_{io_, handled_signals};
  DescriptorWatch daemon_pipe_;
  OutputRelay relay_{io_};
  Timer timeout_timer_{io_, never};
  Timer blame_timer_{io_};
  Timer unfinalized_timer_{io_};
  Timer kill_timer_{io_};
  // After this time a reader that stalls is not waited for.
  Clock::time_point output_deadline_ = never;

  Verdict verdict_;
  std::optional<PeExit> first_failure_;
  // The signal that has asked the job to end, or 0.
  int interruption_ = 0;
  // A PE has failed, which decides the status.
  bool has_culprit_ = false;
  size_t killed_by_rules_ = 0;
  bool is_ending_ = false;
  bool is_giving_up_ = false;
  bool has_unfinalized_exit_ = false;
  bool has_waited_for_other_hosts_ = false;
  bool has_told_of_loss_ = false;
  bool has_warned_of_daemon_ = false;
};

Supervisor::Supervisor(const Plan& plan, const protocol::LaunchOpened& opened, protocol::Client& daemon,
                       UniqueFd daemon_pipe)
    : plan_(plan),
      opened_(opened),
      daemon_(daemon),
      processes_(plan, opened, daemon.daemon_pid()),
      daemon_pipe_(io_, std::move(daemon_pipe)),
      verdict_{0, 0, opened.job} {
  daemon_.ask_while_waiting([this] { return waits_for_daemon(); });
  // The time counts from here, though the timer gets its action only when the processes run.
  if (plan.options.timeout) timeout_timer_.expires_after(*plan.options.timeout);
  if (!plan.options.job.holds_on_hang) output_deadline_ = timeout_timer_.expiry();
}

Verdict Supervisor::run() {
  watch_signals();
  show_notices();
  finish_output({});
  if (!is_ending_) start_all();
  watch_daemon();
  set_timer(timeout_timer_, timeout_timer_.expiry(), [this] { time_out(); });
  {
    // These threads start only after the last fork, so that no child inherits a lock that one of them holds.
    const PreemptionThreads preemption(opened_.is_simulated ? 0 : plan_.pes);
    while (is_running()) {
      io_.run_one();
      check_output();
    }
  }
  hear_daemon();
  relay_.drain();
  if (first_failure_) blame(*first_failure_);
  if (verdict_.status != 0) processes_.kill_orphans();
  close_launch();
  // A job that has outlived a signal has ended in its own time, so all its output is still wanted.
  if (verdict_.status != signal_status + interruption_) interruption_ = 0;
  finish_output(late_output_grace);
  if (!verdict_.is_output_stalled) relay_.continue_in_background();
  return verdict_;
}

void Supervisor::start_all() try {
  const bool is_relayed = plan_.options.tag_output || plan_.whole_lines;
  uint32_t next_pe = 0;
  for (const Plan::Command& command : plan_.commands) {
    for (uint32_t count = 0; count < std::max(command.shape.pes, 1U); ++count) {
      const Pe pe{next_pe++};
      JobProcesses::Outputs outputs;
      if (is_relayed && !processes_.is_debugged(pe)) {
        const std::string tag = plan_.options.tag_output ? fmt::format("[{}] ", raw(pe)) : "";
        outputs = {relay_.add(STDOUT_FILENO, tag), relay_.add(STDERR_FILENO, tag)};
      }
      Plan::Command own = command;
      if (plan_.adapt && processes_.are_pes()) plan_.adapt(pe, own);
      processes_.start(own, pe, outputs, signals_.original_mask());
    }
  }
} catch (const std::system_error& error) {
  say("{}, with {} PEs running; use fewer, or raise the limits of ulimit", error.what(),
      processes_.running());
  fail_by_own_error();
}

void Supervisor::close_launch() try {
  protocol::Judgement judgement = daemon_.ask(protocol::CloseLaunch{
      verdict_.status != 0 && !verdict_.is_own_error, plan_.is_judged_by_first_pe && processes_.are_pes()});
  for (const std::string& line : judgement.lines) say("{}", line);
  // Another launcher cannot know that a rank's death was no failure.
  const bool is_misled = opened_.keeps_going && judgement.has_killed && !processes_.are_pes() &&
                         has_culprit_ && interruption_ == 0;
  if (verdict_.status == 0 || is_misled) verdict_.status = judgement.status;
  verdict_.course = std::move(judgement.course);
} catch (const protocol::DaemonGone&) {
  remove_once_deserted(socket_of(plan_.options.daemon).c_str());
  if (is_ending_) return;
  say("the daemon has ended before it could judge the run");
  fail_by_own_error();
}

void Supervisor::watch_signals() {
  signals_.watch().when_readable([this] {
    take_events();
    watch_signals();
  });
}

void Supervisor::watch_daemon() {
  if (!is_running() || !daemon_pipe_.is_open()) return;
  daemon_pipe_.when_readable([this] {
    take_events();
    watch_daemon();
  });
}

void Supervisor::set_timer(Timer& timer, Clock::time_point when, std::function<void()> action) {
  timer.expires_at(when);
  timer.async_wait([this, &timer, action = std::move(action)](const boost::system::error_code& error) {
    if (error || !is_running()) return;
    relay_.read_now();
    take_events();
    // Setting a timer anew does not cancel a handler that is queued already.
    if (timer.expiry() > Clock::now()) return;
    timer.expires_at(never);
    action();
  });
}

void Supervisor::take_events() {
  if (is_running()) hear_daemon();
  take_signals();
}

void Supervisor::take_signals() {
  while (const auto signal = signals_.take()) {
    const auto number = static_cast<int>(signal->ssi_signo);
    if (SignalQueue::is_interruption(number)) interruption_ = number;
    // A key at the terminal signals the whole process group, so the PEs have that signal already.
    const bool is_from_keyboard = signal->ssi_code == SI_KERNEL && number != SIGHUP;
    if (number == SIGCHLD) {
      // The signal names the child that ended first, while waitpid(-1) gives the one that started first.
      reap(static_cast<pid_t>(signal->ssi_pid));
      reap();
    } else if (number != SIGPIPE && number != SIGTTIN && !is_from_keyboard) {
      processes_.signal_all(number);
    }
  }
}

void Supervisor::reap(pid_t pid) {
  while (const auto exit = processes_.reap(pid)) {
    if (is_ending_) continue;
    if (exit->status == 0) {
      note_clean_exit(exit->pe);
    } else if (opened_.keeps_going && processes_.are_pes() && interruption_ == 0 &&
               !(plan_.is_judged_by_first_pe && exit->pe == Pe{0})) {
      outlive(*exit);
    } else if (!first_failure_) {
      first_failure_ = exit;
      set_timer(blame_timer_, Clock::now() + (opened_.is_simulated ? Duration{} : blame_window),
                [this] { blame(*first_failure_); });
    } else if (exit->is_crash() && !first_failure_->is_crash()) {
      first_failure_ = exit;
    }
  }
}

void Supervisor::note_clean_exit(Pe pe) {
  const auto noted = processes_.are_pes() ? ask(protocol::NoteExit{pe}) : std::nullopt;
  if (!noted || !noted->left_pmi_open || !plan_.requires_finalize || opened_.keeps_going ||
      std::exchange(has_unfinalized_exit_, true))
    return;
  set_timer(unfinalized_timer_, Clock::now() + unfinalized_grace, [this, pe] {
    if (is_ending_) return;
    say("PE {} exited without PMI_Finalize or dmapp_finalize; ending the job", raw(pe));
    end_job(EXIT_FAILURE);
  });
}

void Supervisor::outlive(PeExit exit) {
  const auto noted = ask(protocol::NoteExit{exit.pe, true});
  if (!noted) return;
  if (!noted->was_killed) {
    say("{}{}", exit.describe(), is_running() ? "; the job goes on" : "");
  } else if (++killed_by_rules_ == opened_.node_of_pe.size()) {
    say("the rules have left no PE alive");
  } else {
    return;
  }
  if (!plan_.is_judged_by_first_pe) note_failure(exit);
}

void Supervisor::hear_daemon() {
  while (daemon_pipe_.is_open()) {
    int32_t status = 0;
    const ssize_t count = read(daemon_pipe_.fd(), &status, sizeof status);
    if (count < 0) return;
    relay_.read_now();
    if (count == 0) {
      daemon_pipe_.close();
      if (is_ending_) return;
      say("the daemon has ended, so the job cannot go on");
      return fail_by_own_error();
    }
    if (status == protocol::notices_wait) {
      show_notices();
      continue;
    }
    if (is_ending_) return;
    if (status <= protocol::first_pe_crashed) {
      processes_.kill_pe(static_cast<Pe>(protocol::first_pe_crashed - status));
      continue;
    }
    if (status == protocol::deadlock_found) return give_up("the job is deadlocked");
    if (status == protocol::out_of_time) return give_up("the job has run out of time");
    if (status == protocol::endless_retry) return give_up("a PE retries a failed transfer without end");
    if (status == protocol::no_progress)
      return give_up(fmt::format("the job has worked for {} without progress",
                                 faults::format_time(Duration(plan_.options.job.patience_ns.value_or(0)))));
    // A PE that aborts has said why, but a PE that failed before it may be the real cause.
    if (!opened_.keeps_going) reap();
    return first_failure_ ? blame(*first_failure_) : end_job(status);
  }
}

void Supervisor::show_notices() {
  const auto notices = ask(protocol::FetchNotices{}).value_or(protocol::Lines{});
  for (const std::string& line : notices.lines) say("{}", line);
}

bool Supervisor::waits_for_daemon() {
  if (!warn_if_stopped(daemon_.daemon_pid(), has_warned_of_daemon_)) return true;
  for (const int signal : SignalQueue::interruptions) {
    if (!is_ending_ && SignalQueue::is_pending(signal)) end_job(signal_status + signal);
  }
  if (!is_ending_ && Clock::now() >= timeout_timer_.expiry()) {
    say("the job has run out of time; ending it");
    end_job(protocol::hang_status);
  }
  return !is_ending_ && !is_giving_up_;
}

void Supervisor::check_output() {
  if (relay_.loss() == 0 || std::exchange(has_told_of_loss_, true)) return;
  say("cannot write the job's output: {}{}", std::strerror(relay_.loss()), ending_remark());
  if (verdict_.status == 0) fail_by_own_error();
}

void Supervisor::finish_output(Duration grace) {
  const OutputEnd end{.grace = grace,
                      .deadline = output_deadline_,
                      .is_interrupted = [this] { return interruption_ != 0; },
                      .check = [this] { check_output(); }};
  if (await_output(io_, relay_, end)) return;
  if (std::exchange(verdict_.is_output_stalled, true) || verdict_.status != 0) return;
  verdict_.status = interruption_ != 0 ? signal_status + interruption_ : protocol::hang_status;
}

// A simulated job is charged only for its work, so neither a debugger, Ctrl-Z nor a busy host makes it late.
Duration Supervisor::time_left() {
  if (!opened_.is_simulated) return {};
  const auto work = ask_briefly(protocol::AskWork{});
  return work && *work ? *plan_.options.timeout - Duration(**work) : Duration{};
}

void Supervisor::time_out() {
  constexpr Duration shortest_extension = 50ms;
  const Duration left = time_left();
  if (is_ending_) return;
  if (left > Duration{}) {
    const Clock::time_point later = Clock::now() + std::max(left, shortest_extension);
    if (output_deadline_ != never) output_deadline_ = later;
    return set_timer(timeout_timer_, later, [this] { time_out(); });
  }
  if (std::exchange(has_waited_for_other_hosts_, true) || !may_run_elsewhere())
    return give_up("the job has run out of time");
  set_timer(timeout_timer_, Clock::now() + other_hosts_timeout_grace, [this] { time_out(); });
}

// Whether the command is a launcher whose ranks have not come to our daemon, and so may be on other hosts.
bool Supervisor::may_run_elsewhere() try {
  const Words& words = plan_.commands.front().words;
  return plan_.pes == 0 && std::any_of(words.begin(), words.end(), is_launcher) && has_no_job(daemon_);
} catch (const protocol::DaemonGone&) {
  return false;
}

void Supervisor::explain_waits() try {
  relay_.read_now();
  for (const std::string& line : observe::describe_hang(observe::Json::parse(fetch_diagnosis(daemon_))))
    say("{}", line);
} catch (const std::exception& error) {
  say("{}", error.what());
}

void Supervisor::record_ending(const Ending& ending) { ask_briefly(protocol::NoteEnding{ending}); }

void Supervisor::give_up(const std::string& why) {
  timeout_timer_.expires_at(never);
  const bool holds = plan_.options.job.holds_on_hang;
  say("{}; {}", why, holds ? "it is kept" : "ending it");
  is_giving_up_ = !holds;
  record_ending({why, protocol::hang_status});
  if (plan_.options.explains_ending) explain_waits();
  if (holds)
    return say("for a debugger, run gnisim attach --daemon {} PE; to end the job, press Ctrl-C",
               plan_.options.daemon);
  end_job(protocol::hang_status);
}

void Supervisor::note_failure(PeExit exit) {
  if (std::exchange(has_culprit_, true)) return;
  verdict_.signal = exit.signal();
  verdict_.status = plan_.is_judged_by_first_pe ? EXIT_FAILURE : exit.exit_status();
  if (!processes_.are_pes()) return;
  verdict_.node = opened_.node_of_pe[raw(exit.pe)];
  record_ending({exit.describe(), verdict_.status, exit.pe});
}

void Supervisor::blame(PeExit exit) {
  if (is_ending_) return;
  if (interruption_ != 0)
    record_ending({"the job was interrupted by " + name_of_signal(interruption_), exit.exit_status()});
  if (processes_.are_pes()) say("{}{}", exit.describe(), ending_remark());
  note_failure(exit);
  if (plan_.options.job.is_explored && plan_.options.explains_ending && processes_.are_pes() && is_running())
    explain_waits();
  end_job(exit.exit_status());
}

void Supervisor::fail_by_own_error() {
  verdict_.is_own_error = true;
  end_job(own_error_status);
}

void Supervisor::end_job(int status) {
  is_ending_ = true;
  if (!has_culprit_ || verdict_.is_own_error || interruption_ != 0) verdict_.status = status;
  // Whoever sits in gdb has come for just that failure.
  const bool keeps_debugger =
      has_culprit_ && !verdict_.is_own_error && interruption_ == 0 && !plan_.options.timeout;
  const auto send = [this, keeps_debugger](int signal) {
    keeps_debugger ? processes_.signal_all_but_debugger(signal) : processes_.signal_all(signal);
  };
  send(SIGTERM);
  send(SIGCONT);
  set_timer(kill_timer_, Clock::now() + (processes_.are_pes() ? kill_grace : launcher_kill_grace),
            [send] { send(SIGKILL); });
}

}  // namespace

Verdict supervise(const Plan& plan, const protocol::LaunchOpened& opened, protocol::Client& daemon,
                  UniqueFd daemon_pipe) {
  return Supervisor(plan, opened, daemon, std::move(daemon_pipe)).run();
}

}  // namespace gnisim::command
