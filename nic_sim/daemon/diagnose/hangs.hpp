// What the daemon does about jobs that do not get on. It notices deadlocks and tells the launcher. Where
// there is no launcher, it also keeps the job's time, explains the hang, and ends the job.
#pragma once

#include <map>
#include <string>

#include "nic_sim/daemon/diagnose/deadlock.hpp"
#include "nic_sim/daemon/diagnose/examiner.hpp"

namespace gnisim::daemon {

inline constexpr const char* out_of_time = "the job has run out of time";
inline constexpr const char* deadlocked = "the job is deadlocked";

class Hangs {
 public:
  Hangs(Machine& machine, const Examiner& examiner) : machine_(machine), examiner_(examiner) {}

  // Watches the launch for as long as it is open.
  void watch(const Launch& launch);
  // These two are for a launch without a launcher. The first returns whether the second is to follow.
  bool explain(LaunchId id, const std::string& why, const std::string& diagnosis) const;
  void end(LaunchId id) const;

 private:
  struct Watch {
    std::map<JobId, DeadlockWatch> jobs;
    Timer next_look;
    Timer deadline;
  };

  void look_again(LaunchId id);
  void give_up(LaunchId id, const std::string& why) const;

  Machine& machine_;
  const Examiner& examiner_;
  std::map<LaunchId, Watch> watches_;
};

}  // namespace gnisim::daemon
