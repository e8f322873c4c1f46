// Carries one step of a transaction out on this host, with what the rules have in store for it.
#pragma once

#include "nic_sim/daemon/partition.hpp"
#include "nic_sim/engine/route.hpp"

namespace gnisim::daemon {

// The daemon only tries locks.
inline constexpr std::chrono::microseconds lock_retry_period{100};

struct Mishaps {
  // Of the step's data.
  std::optional<uint64_t> flipped_bit;
  bool loses_response = false;
  bool loses_event = false;
};

engine::Outcome land_step(const Partition& partition, Transaction step, const engine::Route& route,
                          const Mishaps& mishaps);

// Writes what a get or an AMO has fetched to the initiator's memory, which the caller has locked.
engine::Outcome deliver_response(const Transaction& step, const engine::Window& local,
                                 std::span<std::byte> response, std::optional<uint64_t> flipped_bit);

// For one that is not done.
inline Cause cause_of(const engine::Outcome& outcome) {
  return outcome.kind == engine::Outcome::Kind::failed ? outcome.cause : Cause::no_page;
}

}  // namespace gnisim::daemon
