// The daemon's half of --check. For each event it looks at the memory and the tables that the transfer
// touches, and tells the checker, which knows neither. It also follows the words on which AMOs are in flight,
// to catch a plain store to one.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>

#include "nic_sim/daemon/tables/router.hpp"
#include "nic_sim/daemon/traffic/events.hpp"
#include "nic_sim/observe/checker.hpp"

namespace gnisim::daemon {

class CheckMonitor {
 public:
  CheckMonitor(const Router& router, uint32_t pes, std::function<void(const observe::Finding&)> on_finding)
      : router_(router), pes_(pes), findings_(std::move(on_finding)), checker_(findings_) {}

  const observe::Findings& findings() const { return findings_; }
  // No program will see a completion any more.
  void close() { checker_.forget_all(); }

  void on(const event::Posted& posted, ModelTime time);
  void on(const event::StepBegins& step, ModelTime time);
  void on(const event::StepLanded& step, ModelTime time);
  void on(const event::StepsEnded& ended, ModelTime time);
  void on(const event::CompletionSeen& seen, ModelTime time);
  void on(const event::Allocated& allocated, ModelTime time);
  void on(const event::Misused& misused, ModelTime time);
  void on(const event::Detached& detached, ModelTime time);

 private:
  // An address space as an extent has it, and an address there.
  using WordKey = std::pair<uint64_t, Address>;
  // A word on which AMOs are in flight.
  struct Word {
    std::optional<uint64_t> read(Address address) const;

    // Empty for a region of several ranges, whose words have no address.
    std::weak_ptr<const AddressSpace> owner;
    uint64_t bytes = 0;
    std::optional<uint64_t> value;
    uint32_t amos = 0;
    std::shared_ptr<observe::Watched> latest;
  };

  // Null for a transfer that the checker does not follow.
  observe::Watched* watched(const Transfer& transfer) const;
  const Region* target_region(const Transfer& transfer) const;
  template <class Visit>
  void for_each_word_written(const observe::Watched& writer, Visit visit);
  void release_word(const observe::Watched& amo);
  void report_failure(const Transfer& transfer, observe::Watched& failed, const engine::Outcome& outcome);

  const Router& router_;
  uint32_t pes_;
  observe::Findings findings_;
  observe::Checker checker_;
  std::unordered_map<TransferId, std::shared_ptr<observe::Watched>> watched_;
  std::map<WordKey, Word> words_;
  // By the process's token.
  std::unordered_map<uint32_t, uint64_t> fences_posted_;
};

}  // namespace gnisim::daemon
