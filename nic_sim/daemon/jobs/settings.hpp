// A launch's options over the daemon's own, and what they ask of the parts of a job.
#pragma once

#include <optional>
#include <string>

#include "nic_sim/daemon/injection/job_rules.hpp"
#include "nic_sim/daemon/monitors/job_monitors.hpp"
#include "nic_sim/protocol/command_messages.hpp"

namespace gnisim::daemon {

struct Settings {
  // Refuses what the chip cannot be. `pes` is 0 if the job's size is not known yet.
  Settings(const protocol::JobOptions& defaults, const protocol::JobOptions& options, uint64_t pes,
           int32_t cores);

  bool is_observed() const { return check || stats || !trace.empty(); }
  // For a job with that many PEs on this host. Where no launcher judges the run, its last process must.
  InjectionSettings injection(uint32_t pes_here, bool has_launcher) const;
  MonitorSettings monitors(JobId job, const std::string& program, uint32_t pes) const;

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
  double time_scale = 1;
  bool chaos;
  bool check;
  bool stats;
  std::string trace;
  std::string findings;
  bool holds_on_hang;
  bool is_explored;
  bool is_in_lockstep;
  bool is_simulated;
  bool has_debugger;
  // How crowded the host was when the run began.
  int crowding;
};

}  // namespace gnisim::daemon
