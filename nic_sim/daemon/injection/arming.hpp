// Tells each process of a job which of its traffic the daemon must see, so that all else stays at full speed.
//
// A rule is armed from when it is added until it can hit no more, also while its window has yet to open. The
// poster itself compares the time of the next opening with its clock, so no window depends on the daemon
// being on time.
#pragma once

#include <vector>

#include "nic_sim/daemon/traffic/job_traffic.hpp"
#include "nic_sim/faults/injector.hpp"

namespace gnisim::daemon {

// What the daemon wants of a job's processes whatever the rules are.
struct ArmingPolicy {
  // All traffic goes through the daemon.
  bool sees_all = false;
  // The same, and each post comes with its site and its time.
  bool follows_all = false;
  // The same, until the PE is spared.
  bool follows_at_first = false;

  // ProcessPage::Want bits that always hold, and those that hold once the run has had a rule.
  uint32_t wanted = 0;
  uint32_t wanted_after_rules = 0;
  // The processes count their traffic all the time, and not just while somebody looks.
  bool always_counts = false;
  // The processes ask before each of these, as if a rule might refuse it.
  faults::Calls seen_calls;
};

class Arming {
 public:
  Arming(JobTraffic& traffic, const faults::Injector& injector, ArmingPolicy policy)
      : traffic_(traffic),
        injector_(injector),
        policy_(std::move(policy)),
        processes_(pes()),
        transfers_(pes()) {}

  uint32_t pes() const { return static_cast<uint32_t>(injector_.node_of_pe().size()); }
  void add(const Process& process);
  void remove(const Process& process) { std::erase(processes_.at(raw(process.pe)), &process); }

  // Call these when what the rules can hit has changed.
  void arm(Pe pe) const;
  void arm_all();
  // Has all traffic go through the daemon from now on.
  void see_all() {
    if (!std::exchange(policy_.sees_all, true)) arm_all();
  }
  // Has the PEs count their traffic, for a while.
  void start_counting();
  // Counts a transfer of the PE. False once the PE is spared.
  bool follows_another(Pe pe);
  bool may_spare() const { return policy_.follows_at_first; }

 private:
  void arm(const Process& process) const;

  JobTraffic& traffic_;
  const faults::Injector& injector_;
  ArmingPolicy policy_;
  // By PE.
  std::vector<std::vector<const Process*>> processes_;
  std::vector<uint64_t> transfers_;
  ModelTime counts_until_;
  Timer next_change_;
};

}  // namespace gnisim::daemon
