// Starts a job's processes and watches them: passes signals on, and ends them all when one fails.
#pragma once

#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <map>
#include <set>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/protocol/client.hpp"
#include "tools/gnisim/run/output_relay.hpp"
#include "tools/gnisim/run/plan.hpp"

namespace gnisim::command {

class Supervisor {
 public:
  Supervisor(const Plan& plan, const protocol::LaunchOpened& opened, protocol::Client& daemon,
             UniqueFd daemon_pipe);

  Verdict run();

 private:
  struct Exit {
    Pe pe;
    int status;
  };

  // By way of the relay, since standard error may be a pipe that nobody reads.
  template <class... Values>
  void say(fmt::format_string<Values...> text, Values&&... values) {
    relay_.say("gnisim: " + fmt::format(text, std::forward<Values>(values)...) + '\n');
  }

  bool has_own_pes() const { return !opened_.node_of_pe.empty(); }
  // Whether to wait on for an answer that is slow to come.
  bool waits_for_daemon();
  void close_launch();
  void start_all();
  void start(const Plan::Command& command, Pe pe);
  void wait_for_news(Clock::time_point until, bool with_pes);
  void check_output();
  // Waits until the output is written, and for so long for processes that the PEs have left behind.
  void finish_output(Duration grace);
  void fail_by_ourselves();
  void take_signals();
  void reap(pid_t which = -1);
  void note_clean_exit(Pe pe);
  void show_notices();
  void hear_daemon();
  void check_clocks();
  // True at most once.
  bool may_run_elsewhere();
  void explain_waits();
  void give_up(const std::string& why);
  void blame(Exit exit);
  void end_job(int status);
  void signal_all(int signal) const;
  void kill_orphans() const;

  const Plan& plan_;
  const protocol::LaunchOpened& opened_;
  protocol::Client& daemon_;
  UniqueFd daemon_pipe_;
  // The daemon, and any children of a shell that became this process.
  std::set<pid_t> earlier_children_;
  sigset_t original_mask_{};
  rlimit original_files_{};
  UniqueFd signals_;
  OutputRelay relay_;
  // What each process was told, for one whose environment has been cleared.
  UniqueFd told_;
  std::map<pid_t, Pe> running_;

  Verdict verdict_;
  bool is_ending_ = false;
  bool has_waited_for_others_ = false;
  bool is_giving_up_ = false;
  bool has_told_of_loss_ = false;
  // The signal that has asked the job to end, or 0.
  int interruption_ = 0;
  bool has_warned_of_daemon_ = false;
  std::optional<Exit> first_failure_;
  std::optional<Pe> unfinalized_;
  Clock::time_point blame_at_ = never;
  Clock::time_point kill_at_ = never;
  Clock::time_point unfinalized_at_ = never;
  Clock::time_point timeout_at_ = never;
  // After this a reader that stalls is not waited for.
  Clock::time_point output_deadline_ = never;
};

}  // namespace gnisim::command
