// Carries one step of a transaction out on this host, with the faults that the rules have in store for it.
// The steps of this host's transfers and those that come over a link both land here.
#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "nic_sim/daemon/tables/protection_domain.hpp"

namespace gnisim::daemon {

// The daemon never waits for a lock, but tries it again this much later.
inline constexpr std::chrono::microseconds lock_retry_period{100};

struct StepFaults {
  // It counts from the start of the step's data.
  std::optional<uint64_t> flipped_bit;
  bool loses_response = false;
  bool loses_event = false;
};

engine::Outcome land_step(const ProtectionDomain& domain, Transaction step, const engine::Route& route,
                          const StepFaults& step_faults);
// Writes what a get or an AMO has fetched to the initiator's memory, which the caller has locked.
engine::Outcome deliver_response(const Transaction& step, const engine::Window& local,
                                 std::span<std::byte> response, std::optional<uint64_t> flipped_bit);

}  // namespace gnisim::daemon
