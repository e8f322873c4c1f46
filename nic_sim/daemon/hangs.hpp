// What the daemon does about jobs that do not get on: it notices deadlocks, keeps the time of jobs that have
// no launcher, explains, and lets debuggers in.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "nic_sim/daemon/datagrams.hpp"
#include "nic_sim/daemon/deadlock.hpp"
#include "nic_sim/daemon/scheduler.hpp"

namespace gnisim::daemon {

class Hangs {
 public:
  Hangs(std::string daemon_name, Machine& machine, const Scheduler& scheduler, const Datagrams& datagrams,
        Timers timers)
      : daemon_name_(std::move(daemon_name)),
        machine_(machine),
        scheduler_(scheduler),
        datagrams_(datagrams),
        timers_(std::move(timers)) {}

  // For as long as it is open.
  void watch(const Launch& launch);

  // The JSON of the status, at once.
  std::string status(bool counts);
  // A pipe that brings the JSON of the diagnosis.
  UniqueFd diagnose(std::optional<LaunchId> only);
  // The same for `then`, while the daemon goes on serving.
  void diagnose_all(std::function<void(const std::string&)> then);
  // For a launch without a launcher. The first gives whether the second is to follow.
  static bool explain(const Launch& launch, const std::string& why, const nlohmann::ordered_json& diagnosis);
  void end(LaunchId id);
  static void show_crash(const Process& process, const protocol::NoteCrash& crash);
  // Gives the process's id, or refuses while it has yet to follow the last request.
  pid_t let_trace(const protocol::LetTrace& request) const;

 private:
  void start_counting(std::optional<LaunchId> only) const;
  void look_again(LaunchId id);
  // For a launch without a launcher.
  void give_up(LaunchId id, const std::string& why);

  std::string daemon_name_;
  Machine& machine_;
  const Scheduler& scheduler_;
  const Datagrams& datagrams_;
  Timers timers_;
  std::map<LaunchId, std::map<JobId, DeadlockWatch>> watches_;
};

}  // namespace gnisim::daemon
