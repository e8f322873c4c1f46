// A launch's options over the daemon's own, and what they ask of the parts of a job.
#pragma once

#include <optional>
#include <string>

#include "nic_sim/daemon/injection/job_rules.hpp"
#include "nic_sim/daemon/monitors/job_monitors.hpp"
#include "nic_sim/daemon/simulation/simulation.hpp"
#include "nic_sim/protocol/command_messages.hpp"

namespace gnisim::daemon {

struct Settings {
  // Refuses what the chip cannot be.
  Settings(const protocol::JobOptions& defaults, const protocol::JobOptions& options, bool has_launcher);

  bool is_recorded() const { return stats || !trace.empty(); }
  bool is_observed() const { return check || is_recorded(); }
  // Where no launcher judges the run, its last process must.
  InjectionSettings injection(bool has_launcher) const;
  MonitorSettings monitors(JobId job, const std::string& program,
                           const std::vector<NicAddress>& node_of_pe) const;

  Chip chip;
  uint32_t pes_per_node;
  Amounts limits;
  std::string protection_domain;
  bool no_bypass;
  bool explain;
  bool is_seed_given;
  uint64_t seed;
  bool is_shape_given;
  Topology topology;
  std::optional<Timing> timing;
  bool chaos;
  bool check;
  bool stats;
  std::string trace;
  std::string findings;
  std::vector<protocol::RuleText> suppressions;
  bool holds_on_hang;
  bool is_explored;
  bool tells_story;
  bool keeps_going;
  std::optional<std::string> census;
  std::string sweep_results;
  bool is_calm;
  bool is_simulated = false;
  Simulation::Terms simulation;
  // By job.
  std::vector<faults::Recording> replayed;

 private:
  void settle_time(const protocol::JobOptions& defaults, const protocol::JobOptions& options,
                   bool has_launcher);
};

}  // namespace gnisim::daemon
