// The rules that stand on a daemon, and which jobs each is for.
#pragma once

#include "nic_sim/daemon/launch.hpp"

namespace gnisim::daemon {

class RuleBook {
 public:
  // Of the whole daemon, of one launch, or of one of its jobs.
  struct Scope {
    std::optional<LaunchId> launch;
    std::optional<JobId> job;
  };

  // Whatever takes a rule's text throws faults::BadInput for a wrong one, and then has changed nothing.
  RuleBook(const protocol::JobOptions& defaults, std::map<LaunchId, Launch>& launches);

  // Takes the rules of its request, and gives it the daemon's.
  void open_launch(Launch& launch);
  void start_job(const Launch& launch, Job& job) const;
  void close_launch(const Launch& launch);

  // Refuses a job that is not running.
  Scope scope_of(std::optional<JobId> job) const;
  RuleId add(const protocol::RuleText& text, Scope scope);
  // These two go by what a job of `scope` can see, and leave alone what other jobs share.
  void remove(RuleId id, Scope scope);
  void clear(Scope scope);
  std::vector<protocol::RuleListed> list(Scope scope) const;

  // Counts up whenever traffic may be held for a reason that has gone.
  uint64_t removals() const { return removals_; }

 private:
  struct Entry {
    std::shared_ptr<const faults::Rule> rule;
    Scope scope;
    // In launches that have closed.
    uint64_t past_hits = 0;
  };

  void check_room(size_t more, std::optional<LaunchId> launch) const;
  static void give(RuleId id, const Entry& entry, Launch& launch, bool is_own);

  std::map<LaunchId, Launch>& launches_;
  Chip default_chip_;
  std::map<RuleId, Entry> entries_;
  uint32_t last_id_ = 0;
  uint64_t removals_ = 0;
};

}  // namespace gnisim::daemon
