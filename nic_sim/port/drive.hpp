// The posting thread's driver of the engine. For mapped memory it makes no system call, allocates nothing and
// takes no lock. It is inline so that each kind of post compiles to just the steps that it needs.
#pragma once

#include "nic_sim/engine/engine.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {

[[gnu::always_inline]] inline bool is_armed_for(const Transaction& transaction, const Armed& armed,
                                                TrafficMask its_traffic) {
  return its_traffic != 0 && (its_traffic & mask_of(this_thread.operation.traffic(transaction))) != 0 &&
         armed.has_target(transaction.target);
}

template <Effort How>
[[gnu::always_inline]] inline engine::Outcome Port::carry_out(const Transaction& transaction,
                                                              const Target& target, engine::Run remote,
                                                              const uint64_t* offsets) {
  engine::Window local = engine::Window::own_memory(transaction.credential);
  bool is_aliased = false;
  if (transaction.local_region != whole_process) {
    const RegionEntry& own = fabric_.region(node_index_, transaction.local_region);
    const uint8_t state = own.state.load();
    if ((state & RegionEntry::usable) == 0 || own.owner != slot()) return {engine::Outcome::Kind::not_mapped};
    local = {{own.address, own.length}, nullptr, {}, own.credential, (state & RegionEntry::read_only) != 0};
    is_aliased = (state & RegionEntry::aliased) != 0;
  }
  if (transaction.writes_local() && exposed_.overlaps(local.whole.address + transaction.local_offset,
                                                      transaction.local_reach())) [[unlikely]] {
    if constexpr (How == Effort::lean) return {engine::Outcome::Kind::not_mapped};
    local.scope = {node_index_, static_cast<uint16_t>(slot()), is_aliased};
    local.is_exposed = true;
  }
  const RegionEntry& entry = target.entry;
  const engine::Window window{remote,
                              nullptr,
                              {entry.pid},
                              entry.credential,
                              (target.state & RegionEntry::read_only) != 0,
                              {target.node, entry.owner, (target.state & RegionEntry::aliased) != 0}};
  const engine::Outcome outcome = engine::carry_out(
      transaction, {chip(), local, window, &entry.queue, entry.owner, {&fabric_, token_, true}, offsets});
  if (outcome.fired_channel) [[unlikely]]
    fire_channel(entry.queue.id);
  return outcome;
}

template <Effort How>
[[gnu::always_inline]] inline engine::Outcome Port::reach(const Transaction& transaction,
                                                          const Target& target, const uint64_t* offsets) {
  const RegionEntry& entry = target.entry;
  if (entry.segment.serial != 0) [[likely]] {
    const std::byte* base = mappings_.find(entry.segment);
    // A library may read a little from every PE once, which is not worth a mapping of each.
    const auto is_survey = [&] {
      return transaction.action == Action::get && transaction.length > sizeof(uint64_t) &&
             this_thread.operation.library != 0;
    };
    if (How == Effort::full && base == nullptr && !is_survey())
      base = mappings_.map(*this, entry.segment, entry.owner);
    if (base != nullptr) [[likely]]
      return carry_out<How>(transaction, target, {address_of(base) + entry.segment_offset, entry.length},
                            offsets);
  } else if (How == Effort::lean && transaction.action != Action::amo &&
             !confined_.load(std::memory_order_relaxed)) {
    return carry_out<How>(transaction, target,
                          {entry.address, entry.length, engine::Run::Kind::private_memory}, offsets);
  }
  if constexpr (How == Effort::full) return carry_out_by_copying(transaction, target, offsets);
  return {engine::Outcome::Kind::not_mapped};
}

template <Effort How>
[[gnu::always_inline]] inline Driven Port::drive(const Transaction& transaction, const uint64_t* offsets,
                                                 Fence fence) {
  constexpr Driven undone{How == Effort::lean ? Driven::needs_effort : Driven::for_daemon};
  const TrafficMask armed = page_->armed.traffic.load(std::memory_order_acquire);
  if (raw(transaction.target) >= nic_addresses_max) return Driven::for_daemon;
  if (is_armed_for(transaction, page_->armed, armed)) [[unlikely]] {
    if (How == Effort::lean || is_opening_due() ||
        is_armed_for(transaction, page_->open, page_->open.traffic))
      return undone;
  }
  if (may_follow(transaction, [this](size_t lane) { return page_->is_in_flight(lane); }))
    return Driven::for_daemon;
  Hazard* hazard = this_thread.hazard;
  // After a fork the thread's hazard belongs to another port.
  if (hazard == nullptr || this != if_open() || (armed & counted_traffic) != 0) [[unlikely]] {
    if constexpr (How == Effort::lean) return undone;
    if ((armed & counted_traffic) != 0) count(transaction, false);
    if (hazard == nullptr || this != if_open()) hazard = claim_hazard();
  }
  const uint32_t node = node_index_of(transaction.target);
  if (node >= fabric_.shape().nodes || hazard == nullptr) return Driven::for_daemon;

  // Either the daemon sees this, or we see that it has withdrawn the region.
  const uint64_t local =
      transaction.local_region != whole_process ? Hazard::name(node_index_, transaction.local_region) : 0;
  hazard->regions.store(local << 32 | Hazard::name(node, transaction.remote_region),
                        std::memory_order_relaxed);
  if (!is_fenced_by_daemon_) [[unlikely]]
    std::atomic_thread_fence(std::memory_order_seq_cst);
  std::atomic_signal_fence(std::memory_order_seq_cst);

  Driven driven = undone;
  const RegionEntry& entry = fabric_.region(node, transaction.remote_region);
  if (const uint8_t state = entry.state.load(); (state & RegionEntry::usable) != 0) [[likely]] {
    const engine::Outcome outcome = reach<How>(transaction, {entry, node, state}, offsets);
    if (outcome.done()) [[likely]]
      driven = outcome.remote_overrun ? Driven::overran : Driven::done;
  }
  // A put that is reported complete must be visible before this thread's next load.
  if (transaction.action == Action::put && (fence == Fence::now || transaction.order == Order::strict)) {
    hazard->regions.exchange(0);
  } else {
    hazard->regions.store(0, std::memory_order_release);
  }
  return driven;
}

}  // namespace gnisim::port
