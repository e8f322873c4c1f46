// Makes the rules of a job that spans hosts act as one. Each host decides its own fates, but a stall's pause
// and a crash hold on all, and the head host keeps the rate of each bandwidth rule.
#pragma once

#include <vector>

#include "nic_sim/daemon/injection/job_rules.hpp"
#include "nic_sim/daemon/links/hosts.hpp"

namespace gnisim::daemon {

class SharedRules : public Steering {
 public:
  // It takes the place of `rules` as the job's steering.
  SharedRules(JobRules& rules, Scheduler& scheduler, Hosts& hosts)
      : rules_(rules), scheduler_(scheduler), hosts_(hosts) {
    scheduler.traffic().steering = this;
  }

  // Answers another host.
  std::vector<int64_t> share(const protocol::ShareRules& request) const;

  bool is_idle() const override { return rules_.is_idle(); }
  faults::Fate decide(Process& process, const faults::Subject& subject) override;
  void attend(Transfer& transfer) override;
  void retire(const Process& process, uint64_t operation) override { rules_.retire(process, operation); }

 private:
  bool is_of(const Holds::Hold& hold, faults::Rule::Action action) const {
    return hold.rule != RuleId{} && rules_.run().rule(hold.rule).action == action;
  }

  JobRules& rules_;
  Scheduler& scheduler_;
  Hosts& hosts_;
};

}  // namespace gnisim::daemon
