// The posting thread's driver of the engine. For mapped memory it makes no system call, allocates nothing and
// takes no lock. It is inline so that each kind of post compiles to just the steps that it needs.
#pragma once

#include "nic_sim/engine/engine.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {

[[gnu::always_inline]] inline void Port::count(const Transaction& transaction) const {
  count(this_thread.operation.traffic(transaction), transaction.program_bytes(),
        Activity::Node::of(raw(transaction.target)) | Activity::Region::of(raw(transaction.remote_region)) |
            Activity::Kind::of(raw(transaction.action)),
        transaction.remote_offset);
}

[[gnu::always_inline]] inline bool Port::must_use_daemon(const Transaction& transaction) const {
  const uint32_t target = raw(transaction.target);
  if (const TrafficMask armed = channel_->armed_traffic.load(std::memory_order_acquire); armed != 0)
      [[unlikely]] {
    if ((armed & mask_of(this_thread.operation.traffic(transaction))) != 0 &&
        (channel_->armed_targets[target / 64].load(std::memory_order_relaxed) >> target % 64 & 1) != 0) {
      return true;
    }
    if ((armed & counted_traffic) != 0) count(transaction);
  }
  if (transaction.unit == Unit::bte && (transaction.has(Transaction::fence) ||
                                        channel_->fences_in_flight.load(std::memory_order_acquire) != 0))
    return true;
  return transaction.order != Order::none &&
         channel_->lane_to(transaction.target).load(std::memory_order_acquire) != 0;
}

[[gnu::always_inline]] inline engine::Outcome Port::carry_out(const Transaction& transaction,
                                                              const Target& target, engine::Run remote,
                                                              const uint64_t* offsets) {
  engine::Window local = engine::Window::own_memory(transaction.credential);
  if (transaction.local_region != whole_process) {
    const RegionEntry& own = fabric_.region(node_index_, transaction.local_region);
    const uint8_t state = own.state.load();
    if ((state & RegionEntry::usable) == 0 || own.owner != slot()) return {engine::Outcome::Kind::not_mapped};
    local = {{own.address, own.length}, nullptr, {}, own.credential, (state & RegionEntry::read_only) != 0};
  }
  const RegionEntry& entry = target.entry;
  const engine::Outcome outcome =
      engine::carry_out(transaction, {chip(),
                                      local,
                                      {remote, nullptr, {entry.pid}, entry.credential, target.read_only},
                                      &entry.queue,
                                      entry.owner,
                                      {&fabric_, target.node, token_, true},
                                      offsets});
  if (outcome.fired_channel) [[unlikely]]
    fire_channel(entry.queue.id);
  return outcome;
}

[[gnu::always_inline]] inline engine::Outcome Port::drive(const Transaction& transaction,
                                                          const uint64_t* offsets, Fence fence) {
  engine::Outcome outcome{engine::Outcome::Kind::not_mapped};
  if (raw(transaction.target) >= nic_addresses_max || must_use_daemon(transaction)) return outcome;
  const uint32_t node =
      fabric_.header().node_numbers[raw(transaction.target)].load(std::memory_order_relaxed) - 1U;
  Hazard* hazard = this_thread.hazard;
  // After a fork the thread's hazard belongs to another port.
  if (hazard == nullptr || this != if_open()) [[unlikely]]
    hazard = claim_hazard();
  if (node >= fabric_.shape().nodes || hazard == nullptr) return outcome;

  // Either the daemon sees this, or we see that it has withdrawn the region.
  hazard->regions.store(uint64_t{Hazard::name(node_index_, transaction.local_region)} << 32 |
                            Hazard::name(node, transaction.remote_region),
                        std::memory_order_relaxed);
  if (!is_fenced_by_daemon_) [[unlikely]]
    std::atomic_thread_fence(std::memory_order_seq_cst);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const RegionEntry& entry = fabric_.region(node, transaction.remote_region);
  if (const uint8_t state = entry.state.load(); (state & RegionEntry::usable) != 0) [[likely]] {
    const Target target{entry, node, (state & RegionEntry::read_only) != 0};
    const std::byte* base =
        entry.segment.serial != 0 ? mappings_.find(*this, entry.segment, entry.owner) : nullptr;
    outcome = base != nullptr ? carry_out(transaction, target,
                                          {address_of(base) + entry.segment_offset, entry.length}, offsets)
                              : carry_out_by_copying(transaction, target, offsets);
  }
  // A put that is reported complete must be visible before this thread's next load.
  if (transaction.action == Action::put && (fence == Fence::now || transaction.order == Order::strict)) {
    hazard->regions.exchange(0);
  } else {
    hazard->regions.store(0, std::memory_order_release);
  }
  return outcome;
}

}  // namespace gnisim::port
