// The way by which a transfer's steps reach its target. Steps of one process that take the same transport
// land in the order in which they were sent.
#pragma once

#include "nic_sim/daemon/traffic/landing.hpp"
#include "nic_sim/daemon/traffic/transfer.hpp"

namespace gnisim::daemon {

class Transport {
 public:
  virtual ~Transport() = default;

  // Whether a step has landed when send() returns. If not, send() counts it as unanswered, and the transport
  // calls Scheduler::note_reply when it has the outcome.
  virtual bool is_immediate() const = 0;
  // While there is none, no step is sent. Room comes with replies.
  virtual bool has_room() const = 0;
  virtual uint64_t step_bytes_max(Unit unit) const = 0;
  // Fills in the target's end of `route`, as far as this host knows it, or says why the transaction fails.
  virtual engine::Outcome find_target(const Transaction& whole, engine::Route& route) const = 0;
  virtual engine::Outcome send(Transfer& transfer, const Transaction& step, const engine::Route& route,
                               const StepFaults& step_faults) = 0;
};

}  // namespace gnisim::daemon
