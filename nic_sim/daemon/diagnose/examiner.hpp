// Answers questions about running jobs. Whatever needs stacks is done by a child of the daemon, which has the
// daemon's tables as they are at that moment and its right to trace the PEs, while the daemon goes on
// serving.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "nic_sim/daemon/diagnose/background.hpp"
#include "nic_sim/daemon/diagnose/status_report.hpp"

namespace gnisim::daemon {

class Examiner {
 public:
  using TakeText = std::function<void(const std::string&)>;

  Examiner(std::string daemon_name, const Machine& machine, Background& background)
      : daemon_name_(std::move(daemon_name)), machine_(machine), background_(background) {}

  // Gives JSON. With `counts`, the PEs count their traffic for the next few seconds.
  std::string status(const StatusQuery& query, bool counts) const;
  // The pipe brings the diagnosis as JSON, or else why there is none.
  UniqueFd diagnose(const StatusQuery& query) const;
  void diagnose(const StatusQuery& query, TakeText then) const {
    background_.read_to_end(diagnose(query), std::move(then));
  }

  // Tells the user the stack of the thread that has crashed.
  void show_crash(const std::shared_ptr<Job>& job, const Process& process, const protocol::NoteCrash& crash,
                  std::function<void()> then) const;
  // Gives the process's id, or refuses while it has yet to follow the last request.
  pid_t let_trace(const protocol::LetTrace& request) const;

 private:
  // The pipe brings what `work` returns, or the text of what it throws.
  UniqueFd in_child(const std::function<std::string()>& work) const;
  void start_counting(std::optional<LaunchId> only) const;

  std::string daemon_name_;
  const Machine& machine_;
  Background& background_;
};

}  // namespace gnisim::daemon
