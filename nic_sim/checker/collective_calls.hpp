// The calls that several PEs must make alike, and the work space that SHMEM's collectives borrow.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "nic_sim/checker/access.hpp"
#include "nic_sim/observe/findings.hpp"

namespace gnisim::checker {

// The calls of one group of PEs, which come in the same order on each.
class MatchedCalls {
 public:
  // Gives the call's number in the group, from 1. A call that differs from a peer's is a `misuse`.
  uint64_t compare(observe::Findings& findings, Misuse misuse, Pe pe, uint32_t members,
                   const std::string& text, const SharedSite& site);
  uint64_t made_by(Pe pe) { return made_[pe]; }

 private:
  struct Call {
    observe::Finding::Side first;
    std::string text;
    uint32_t members_seen = 0;
  };

  // Those that some member has yet to make, after `done_` that all have.
  std::deque<Call> calls_;
  uint64_t done_ = 0;
  std::unordered_map<Pe, uint64_t> made_;
  bool have_differed_ = false;
};

class CollectiveCalls {
 public:
  explicit CollectiveCalls(observe::Findings& findings) : findings_(findings) {}

  // `clock` is what the entering thread may know.
  void enter(Pe pe, const CollectiveCall& call, const std::string& text, const SharedSite& site,
             const VectorClock& clock);
  void leave(Pe pe, uint64_t work, Epoch epoch) { uses_[work][pe].latest.left = epoch; }

 private:
  // One PE's part in one collective.
  struct Use {
    CollectiveCall call;
    // 0 for none.
    uint64_t number = 0;
    SharedSite site;
    std::optional<Epoch> left;
  };
  struct Uses {
    Use latest;
    Use former;
  };

  void report_reuse(Pe pe, const CollectiveCall& call, const SharedSite& site, Pe member, const Use& earlier);

  observe::Findings& findings_;
  std::unordered_map<uint64_t, MatchedCalls> groups_;
  // After that, all are out of step.
  bool have_sets_differed_ = false;
  // By work space.
  std::unordered_map<uint64_t, std::unordered_map<Pe, Uses>> uses_;
};

}  // namespace gnisim::checker
