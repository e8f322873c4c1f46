// What the jobs of one launch share. They may outlast the launch by a little.
#pragma once

#include <set>
#include <string>

#include "nic_sim/daemon/jobs/settings.hpp"

namespace gnisim::daemon {

struct RunState {
  RunState(Settings its_settings, bool its_has_launcher, ModelTime start)
      : settings(std::move(its_settings)),
        has_launcher(its_has_launcher),
        clock{start},
        notices(has_launcher),
        rules(notices, settings.chip, settings.seed, settings.is_seed_given) {}

  // Gives the lines that the user has yet to see, and the first time also the verdict.
  protocol::Judgement judge();
  // Only the first counts, since the others may well follow from it.
  void note_failure(protocol::Symptom symptom, int32_t status);

  const Settings settings;
  const bool has_launcher;
  const ProgramClock clock;
  Notices notices;
  RunRules rules;
  // The traces and findings that its jobs have written.
  std::set<std::string> files;
  bool has_check_errors = false;
  // That of the first process to tell of its failure.
  int32_t failure_status = 0;
  bool has_killed = false;
  // The process that holds the launch open, whose descendants are its PEs.
  pid_t launcher = 0;
  // Of its simulated jobs, in the order of their starts.
  std::vector<faults::Recording> recordings;
  Duration work_of_ended_jobs{};
  protocol::Course course;
  // It may also be set to leave the verdict to another daemon.
  bool is_judged = false;
};

}  // namespace gnisim::daemon
