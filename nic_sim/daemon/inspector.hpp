// The daemon's half of --check: it looks at the memory and the tables that a flight touches, and tells the
// checker.
#pragma once

#include "nic_sim/daemon/flight.hpp"
#include "nic_sim/observe/checker.hpp"

namespace gnisim::daemon {

class Machine;

class Inspector {
 public:
  explicit Inspector(std::function<void(const observe::Finding&)> on_finding)
      : findings_(std::move(on_finding)), checker_(findings_) {}

  observe::Findings& findings() { return findings_; }
  observe::Checker& checker() { return checker_; }

  // It may hold the flight, so that a race which is there is also seen.
  void note_post(const Machine& machine, Flight& flight);
  // The program did not wait for the flight, so it may well be a signal that somebody spins on.
  void note_never_awaited(const Flight& flight);
  // Around each part of the data.
  void begin_step(Flight& flight, bool is_first);
  void end_step(Flight& flight, bool is_last);
  // `outcome` is the engine's, and says nothing of injected errors.
  void note_end(const Machine& machine, Flight& flight, const engine::Outcome& outcome);

 private:
  using WordKey = std::pair<uint64_t, Address>;

  // One on which AMOs are in flight.
  struct Word {
    uint64_t bytes = 0;
    std::optional<uint64_t> value;
    uint32_t amos = 0;
    std::shared_ptr<observe::Watched> latest;
  };

  struct SiteHistory {
    std::map<Pe, uint32_t> posts;
    uint32_t never_awaited = 0;
  };

  template <class Visit>
  void for_each_word_written(const Flight& flight, Visit visit);
  void release_word(const observe::Watched& amo);
  void report_failure(const Machine& machine, const Flight& flight, const engine::Outcome& outcome);

  observe::Findings findings_;
  observe::Checker checker_;
  std::map<WordKey, Word> words_;
  std::map<std::pair<Pe, const Site*>, SiteHistory> sites_;
};

}  // namespace gnisim::daemon
