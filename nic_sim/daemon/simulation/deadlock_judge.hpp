// Tells when nothing can change any more in a simulated job.
//
// Each thread must be in a wait that only another PE can end, or have proved its polling loop endless. Proofs
// cost time, so they are asked for only under suspicion. A thread may have stored what another polls after
// that one has made its proof, so it takes two rounds of proofs that come out the same.
#pragma once

#include <optional>

#include "nic_sim/daemon/simulation/threads.hpp"

namespace gnisim::daemon {

class DeadlockJudge {
 public:
  explicit DeadlockJudge(SimulatedTime& time) : time_(time) {}

  // Something has happened that a thread may have been waiting for.
  void note_change(ModelTime now);
  ModelTime last_change() const { return last_change_; }
  // Call this when no thread is ready, and nothing is under way that could change anything. `idleness` is the
  // job's work since its last progress.
  bool is_certain(const Threads& threads, ModelTime now, Duration idleness);

 private:
  SimulatedTime& time_;
  ModelTime last_change_;
  uint32_t suspicions_ = 0;
  bool is_suspicious_ = false;
  // What the threads were doing in the last round.
  std::optional<uint64_t> last_round_;
};

}  // namespace gnisim::daemon
