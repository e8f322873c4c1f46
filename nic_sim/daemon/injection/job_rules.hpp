// The rules and the chaos that are at work in one job.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "nic_sim/daemon/injection/arming.hpp"
#include "nic_sim/daemon/injection/run_rules.hpp"
#include "nic_sim/daemon/traffic/scheduler.hpp"
#include "nic_sim/faults/chaos.hpp"

namespace gnisim::daemon {

struct InjectionSettings {
  ArmingPolicy arming;
  bool has_chaos = false;
  bool is_simulated = false;
  // Each disturbance is recorded, as a rule that would make just that one.
  bool is_explored = false;
};

class JobRules : public Steering {
 public:
  JobRules(Scheduler& scheduler, RunRules& run, std::vector<NicAddress> node_of_pe,
           const InjectionSettings& settings);

  const RunRules& run() const { return run_; }
  Arming& arming() { return arming_; }
  uint32_t pes() const { return arming_.pes(); }

  const std::vector<NicAddress>& node_of_pe() const { return injector_.node_of_pe(); }

  // The rules are the run's. Each change is in force when its call returns.
  bool has(RuleId id) const { return injector_.has(id); }
  void add(std::span<const RuleId> ids);
  void remove(RuleId id);
  void clear();

  bool is_idle() const override { return injector_.empty() && !chaos_ && !arming_.may_spare(); }
  faults::Fate decide(Process& process, const faults::Subject& posted) override;
  void retire(const Process& process, uint64_t operation) override;
  Duration pause(const Process& process, const Site* site, Duration others_sleep) override;
  bool will_change() const override { return injector_.next_change(now()).has_value(); }

  // The rule that refuses the call, if one does. Of `subject`, only the target and the bytes are given.
  const faults::Tally* refusal(const Process& process, std::string_view call, faults::Subject subject,
                               SiteId site);
  // For a hit that was decided elsewhere: brings a crash on, begins a stall's pause, or gives how long the
  // bytes take at a rule's rate.
  Duration share(RuleId id, uint64_t bytes);

  bool has_killed(Pe pe) const { return killed_.contains(pe); }
  bool has_crash_to_come() const { return injector_.next_crash().has_value(); }
  // Ends the PEs, of which there is at least one. Gives whether the first of them runs here.
  std::function<bool(const faults::Rule&, std::span<const Pe> victims)> on_crash;

 private:
  Duration now() const { return traffic_.clock.read(traffic_.loop.now()); }
  void explain(const faults::Subject& subject, const faults::Fate& fate) const;
  void disturb(const faults::Subject& subject, faults::Fate& fate, bool with_chaos);
  void record(const faults::Name& name, const faults::Subject& subject, const faults::Fate& fate) const;
  void follow_changes();
  void note_hit(RuleId id, const faults::Subject& subject);
  // Gives whether its first victim runs here.
  bool crash(RuleId id);
  void bring_due_crashes();

  JobTraffic& traffic_;
  RunRules& run_;
  bool is_explored_;
  faults::Injector injector_;
  Arming arming_;
  std::optional<faults::Chaos> chaos_;
  faults::Naming naming_;
  std::set<Pe> killed_;
  Timer next_crash_;
};

}  // namespace gnisim::daemon
