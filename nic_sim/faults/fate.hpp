// A transaction as rules and chaos see it, and what they make of it.
#pragma once

#include "nic_sim/faults/rule.hpp"

namespace gnisim::faults {

// About 70 years. Two of them can be added without overflow.
inline constexpr Duration time_max{int64_t{1} << 61};
constexpr Duration sum(Duration first, Duration second) { return std::min(first + second, time_max); }

struct Subject {
  Pe from{};
  // no_pe for a call that has no one target.
  Pe to{};
  Traffic traffic{};
  Unit unit{};
  // Of the whole operation.
  uint64_t bytes = 0;
  // Unique within the job; 0 for a transaction that is an operation by itself.
  uint64_t operation = 0;
  uint32_t attempt = 0;
  // How often the NIC tries again by itself after a recoverable error.
  uint32_t resends = 0;
  // Of this transaction.
  uint64_t payload_bytes = 0;
  bool has_remote_event = false;
  const Site* site = nullptr;
  Duration posted{};
  bool is_blocking = false;
  bool has_local_event = false;
  // It is set where the target may be of another job.
  std::optional<NicAddress> to_node;
};

struct Fate {
  struct Hold {
    // A late hold lets a part of the transfer go ahead.
    bool is_late() const { return part >= Part::head; }

    // 0 for chaos and the checker.
    RuleId rule{};
    Duration time{};
    std::optional<Part> part;
  };

  // How long the holds last that keep all of it back.
  Duration delay() const;
  std::optional<Part> late_part() const;
  bool holds_part(Part part) const;
  // Whether it takes all the freedom that the interface leaves, beyond what the chip would.
  bool is_chaotic() const;

  // They add up. Removing a rule takes its hold away.
  std::vector<Hold> holds;
  std::optional<Status> error;
  // The error is a timeout or an unreachable target, and not one that the target reported.
  bool is_lost = false;
  // The target has seen it, in spite of the error.
  bool reaches_target = false;
  std::optional<uint64_t> flipped_bit;
  bool overruns = false;
  // The rule that kills the initiator.
  std::shared_ptr<const Rule> killer;
  // The rules by which PEs or nodes crash now.
  std::vector<RuleId> crashes;
  // For how long the initiator stands still. The transaction has a hold of that length too.
  Duration pause{};
  uint32_t resends = 0;
  // The rules that hit.
  std::vector<RuleId> rules;
};

inline void flip_bit(std::span<std::byte> bytes, uint64_t bit) { bytes[bit / 8] ^= std::byte{1} << bit % 8; }

}  // namespace gnisim::faults
