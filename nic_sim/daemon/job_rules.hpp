// The rules and the chaos at work in one job. It keeps each process armed for just the traffic that they can
// still hit, so that all else stays at full speed.
#pragma once

#include "nic_sim/daemon/launch.hpp"
#include "nic_sim/faults/chaos.hpp"
#include "nic_sim/protocol/host_messages.hpp"

namespace gnisim::daemon {

struct Process;

class JobRules {
 public:
  JobRules(Job& job, Timers timers);

  bool empty() const { return injector_.empty() && !chaos_; }
  bool has(RuleId id) const { return injector_.has(id); }
  // In force when these return.
  void add(const std::vector<std::shared_ptr<faults::Tally>>& tallies);
  void remove(RuleId id);
  void clear();

  void arm(const Process& process) const;
  // Has the PEs count their traffic, for a while.
  void start_counting();

  // Kills the process, if that is its fate.
  faults::Fate decide(Process& process, faults::Subject subject, SiteId site, Clock::time_point posted);
  const faults::Tally* refusal(const Process& process, std::string_view call, faults::Subject subject,
                               SiteId site);
  // Calls `then` once the head host has set the times of the bandwidth rules. The fate must last until then.
  void settle_rates(faults::Fate& fate, uint64_t bytes, Clock::time_point posted,
                    const std::function<void()>& then) const;
  std::vector<int64_t> share(const protocol::ShareRules& request);
  void retire(const Process& process, uint64_t operation);

  // When the rules that still stand let go of what was posted then.
  Clock::time_point release_time(faults::Fate& fate, Clock::time_point posted) const;

 private:
  void complete(faults::Subject& subject, const Process& process, SiteId site,
                Clock::time_point posted) const;
  const faults::Rule* rule_of(const faults::Fate::Hold& hold, faults::Rule::Action action) const;
  void explain(const faults::Subject& subject, const faults::Fate& fate) const;
  void disturb(const faults::Subject& subject, faults::Fate& fate);
  void record(const faults::Name& name, const faults::Subject& subject, const faults::Fate& fate) const;
  void arm_all();
  void follow_changes();

  Job& job_;
  RunState& run_;
  Timers timers_;
  faults::Injector injector_;
  std::optional<faults::Chaos> chaos_;
  faults::Naming naming_;
  Clock::time_point counts_until_;
  // Replaced to call off the timer for the next window.
  std::shared_ptr<JobRules*> window_timer_;
};

}  // namespace gnisim::daemon
