#include "nic_sim/port/drive.hpp"

namespace gnisim::port {

engine::Outcome Port::carry_out_by_copying(Transaction transaction, Target target, const uint64_t* offsets) {
  using Kind = engine::Run::Kind;
  if (confined_.load(std::memory_order_relaxed)) return {engine::Outcome::Kind::refused};
  const RegionEntry& entry = target.entry;
  const engine::Outcome outcome = carry_out(
      transaction, target,
      {entry.address, entry.length, entry.segment.serial != 0 ? Kind::unmapped : Kind::private_memory},
      offsets);
  if (outcome.kind == engine::Outcome::Kind::refused) confined_.store(true, std::memory_order_relaxed);
  return outcome;
}

}  // namespace gnisim::port
