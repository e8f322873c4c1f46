// The PEs of a job: which processes each has, and whether it has ended.
//
// A PE has ended once its launcher has seen it exit, its processes have gone, and all that they posted has
// completed. Only then do the others hear of it, so whatever it has sent is there by then.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "nic_sim/daemon/services/barriers.hpp"
#include "nic_sim/daemon/traffic/scheduler.hpp"

namespace gnisim::daemon {

class Roster {
 public:
  struct Member {
    bool is_here() const { return nic->is_here(); }

    std::shared_ptr<Nic> nic;
    std::vector<Process*> processes;
    bool is_seen = false;
    bool has_exited = false;
    // It has failed, or has been killed.
    bool has_died = false;
    bool has_ended = false;
    bool is_cut_off = false;
    // The tokens of its processes that have started PMI and not finalized it.
    std::set<uint32_t> pmi_users;
    // The tokens of those that are about to exit, and of those among them that only wait for the verdict.
    std::set<uint32_t> leaving;
    std::set<uint32_t> awaiting_verdict;
    // Counts down to its exit, where no launcher reports that.
    Timer exit_grace;
  };

  // Without `are_exits_reported`, a PE has exited when it has had no process for a while.
  Roster(const std::vector<std::shared_ptr<Nic>>& nic_of_pe, const Scheduler& scheduler,
         const Barriers& barriers, bool are_exits_reported);

  const std::vector<Member>& members() const { return members_; }
  uint32_t size() const { return static_cast<uint32_t>(members_.size()); }
  uint32_t pes_here() const;
  // Refuses a PE that the job does not have.
  Member& member(Pe pe);
  // Those that are attached, by PE.
  std::vector<Process*> processes() const;
  bool is_deserted() const { return attached_ == 0; }
  uint64_t processes_seen() const { return processes_seen_; }
  // Both are about the PEs that run here.
  bool has_seen_all() const;
  bool are_all_leaving() const;

  void add(Process& process);
  void remove(Process& process);
  void note_exit(Pe pe);
  // Ends the PE if nothing of it is left.
  void review(Pe pe);
  // Ends a PE of this daemon, and calls `on_end`.
  void end(Pe pe);
  // Tells the PEs here of one that has ended elsewhere, or has been cut off.
  void mark_ended(Pe pe, Board::Ending how);

  std::function<void(Pe)> on_exit;
  std::function<void(Pe)> on_end;

 private:
  const Scheduler& scheduler_;
  const Barriers& barriers_;
  bool are_exits_reported_;
  std::vector<Member> members_;
  uint32_t attached_ = 0;
  uint64_t processes_seen_ = 0;
};

}  // namespace gnisim::daemon
