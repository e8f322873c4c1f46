// Tells what went on while each rule held a transfer back or stood a PE still.
//
// Of all that the PEs did meanwhile, it picks what touched the memory of the held transfer, or of the held
// PE's last and next transfers. If nothing did, it tells how far the others got.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nic_sim/daemon/traffic/events.hpp"
#include "nic_sim/model/records.hpp"

namespace gnisim::daemon {

class Narrator {
 public:
  void on(const event::RuleHit& hit, ModelTime time);
  void on(const event::Posted& posted, ModelTime time);
  void on(const event::Completed& completed, ModelTime time);
  void on(const event::Woke& woke, ModelTime time);

  // The last hit of each rule, in the order of time. If there is none, one episode without a rule has the
  // last steps.
  std::vector<Episode> story() const;

 private:
  // A post, or the end of a wait.
  struct Step {
    bool conflicts_with(const Step& other) const;
    StoryStep told(bool is_on_same_memory = false) const;

    Pe pe{};
    const Site* site = nullptr;
    Pe target = no_pe;
    // The bytes at the target. There are none for a wait.
    RegionSlot region{};
    uint64_t start = 0;
    uint64_t end = 0;
    bool writes = false;
  };
  struct Hold {
    std::vector<StoryStep> tell() const;
    bool lasts(ModelTime time) const { return transfer || time < until; }

    std::string rule;
    Step held;
    // It lasts until the transfer completes, or else until that time.
    std::optional<TransferId> transfer;
    ModelTime until;
    bool is_pe_held = false;
    // The held PE's steps round the hold, and how many more of them count.
    std::vector<Step> own;
    size_t own_to_come = 0;
    std::vector<Step> meanwhile;
  };

  void add(const Step& step, ModelTime time);
  std::vector<StoryStep> tell_last_steps() const;
  void begin_holds(const Step& held, std::optional<TransferId> transfer, ModelTime until, bool is_pe_held);

  // The rules that have hit the step which comes next.
  std::vector<std::string> hits_;
  std::map<Pe, std::deque<Step>> last_posts_;
  std::vector<Hold> holds_;
  std::deque<Step> last_steps_;
};

}  // namespace gnisim::daemon
