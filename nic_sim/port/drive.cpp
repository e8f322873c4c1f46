#include "nic_sim/port/drive.hpp"

#include "nic_sim/host/clock.hpp"
#include "nic_sim/port/outside_watch.hpp"
#include "nic_sim/port/turns.hpp"

namespace gnisim::port {

bool Port::is_opening_due() const {
  const int64_t next_opening = page_->next_opening_ns.load(std::memory_order_acquire);
  return next_opening != INT64_MAX && stamp_of(model_now()) >= next_opening;
}

void Port::count(Transaction transaction, bool is_through_daemon) const {
  if (is_simulated()) {
    const uint32_t node =
        raw(transaction.target) < nic_addresses_max ? node_index_of(transaction.target) : pes_max;
    note_transfer(transaction, node, is_through_daemon);
  }
  const Traffic traffic = this_thread.operation.traffic(transaction);
  const uint64_t bytes = transaction.program_bytes();
  Activity& activity = page_->activity;
  activity.transactions[raw(traffic)].fetch_add(1, std::memory_order_relaxed);
  activity.bytes.fetch_add(bytes, std::memory_order_relaxed);
  if (traffic > Traffic::amo || bytes == 0 || bytes > sizeof(uint64_t)) return;
  activity.last_word.store(Activity::Node::of(raw(transaction.target)) |
                               Activity::Region::of(raw(transaction.remote_region)) |
                               Activity::Kind::of(raw(transaction.action)) | Activity::Length::of(bytes),
                           std::memory_order_relaxed);
  activity.last_offset.store(transaction.remote_offset, std::memory_order_relaxed);
}

engine::Outcome Port::carry_out_by_copying(Transaction transaction, Target target, const uint64_t* offsets) {
  using Kind = engine::Run::Kind;
  if (confined_.load(std::memory_order_relaxed)) return {engine::Outcome::Kind::refused};
  const RegionEntry& entry = target.entry;
  const OwnSystemCalls own;
  const engine::Outcome outcome = carry_out<Effort::full>(
      transaction, target,
      {entry.address, entry.length, entry.segment.serial != 0 ? Kind::unmapped : Kind::private_memory},
      offsets);
  if (outcome.kind == engine::Outcome::Kind::refused) confined_.store(true, std::memory_order_relaxed);
  return outcome;
}

}  // namespace gnisim::port
