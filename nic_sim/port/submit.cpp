// Handing posts to the daemon.
#include <sys/syscall.h>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/drive.hpp"
#include "nic_sim/port/lifeline.hpp"
#include "nic_sim/port/turns.hpp"
#include "nic_sim/port/wait.hpp"

namespace gnisim::port {
namespace {

bool travels_in_ring(const Transaction& transaction) {
  return transaction.action == Action::put && transaction.unit == Unit::fma &&
         transaction.payload_bytes() <= inline_payload_max;
}

void pack_payload(const Transaction& transaction, std::byte* packed) {
  const std::byte* source = pointer_to(Address{transaction.local_offset});
  const size_t runs = transaction.pieces != 0 ? transaction.pieces : 1;
  for (size_t run = 0; run < runs; ++run)
    std::memcpy(packed + run * transaction.length, source + run * transaction.local_stride(),
                transaction.length);
}

}  // namespace

std::byte* Port::append(const Descriptor& descriptor) {
  std::byte* behind = ring_.append(descriptor);
  if (behind != nullptr) return behind;
  publish();
  poll_until([&] { return (behind = ring_.append(descriptor)) != nullptr; });
  return behind;
}

uint64_t Port::publish() {
  const uint64_t tail = ring_.publish();
  // The daemon reads the ring of a thread that takes turns when its turn ends.
  if (takes_turns()) return tail;
  if (is_simulated()) page_->has_posts_out_of_turn = true;
  ring_doorbell();
  return tail;
}

void Port::ring_doorbell() {
  FabricHeader& header = fabric_.header();
  header.pending.add(slot());
  if (header.daemon_asleep.load() != 0 && header.daemon_asleep.exchange(0) != 0) {
    const uint64_t one = 1;
    const int doorbell = doorbell_.get();
    if (doorbell < 0) {
      // Other processes would take the daemon for awake.
      header.daemon_asleep.store(1);
      end_without_descriptors();
    }
    // Not write(), which is a cancellation point.
    syscall(SYS_write, doorbell, &one, sizeof one);
  }
}

void Port::prepare(Descriptor& descriptor, bool is_settled) {
  const Transaction& transaction = descriptor.transaction;
  descriptor.payload_bytes =
      travels_in_ring(transaction) ? static_cast<uint32_t>(transaction.payload_bytes()) : 0;
  if ((page_->armed.traffic.load(std::memory_order_relaxed) & counted_traffic) != 0) count(transaction, true);
  if (!is_settled && !transaction.writes_local()) return;

  Address buffer{transaction.local_offset};
  if (transaction.local_region != whole_process)
    buffer = holds_region(transaction.local_region)
                 ? fabric_.region(node_index_, transaction.local_region).address + transaction.local_offset
                 : Address{};
  if (transaction.writes_local() && buffer != Address{}) {
    for (uint64_t piece = 0; piece < std::max<uint64_t>(transaction.pieces, 1); ++piece)
      memory_tools::mark_defined(pointer_to(buffer + piece * transaction.local_stride()), transaction.length);
  }
  if (is_checking() && buffer != Address{}) watch_accesses(buffer, transaction.local_reach(), false);
  // On the own node the destination may be the very source.
  if (is_settled) buffers_.open(descriptor, buffer, transaction.target != address());
}

void Port::submit(std::span<Descriptor> descriptors, const uint64_t* offsets) {
  check_process();
  log_end_of_polls();
  Operation operation = this_thread.operation;
  const bool is_marked = operation.id != 0;
  if (!is_marked) {
    operation.id = descriptors.front().operation.id;
    for (const Descriptor& descriptor : descriptors)
      operation.bytes += descriptor.transaction.program_bytes();
  }
  const bool is_retired_by_caller = operation.id != 0;
  if (!is_retired_by_caller && descriptors.size() > 1) operation.id = new_operation_id();
  const bool is_internal = this_thread.check.internal_depth != 0;
  const bool is_settled = is_checking() && is_retired_by_caller && operation.library == 0 && !is_internal &&
                          !descriptors.front().has(Descriptor::blocking) &&
                          !descriptors.front().has(Descriptor::buffered);

  const NoCancel no_cancel;
  if (is_checking()) flush_accesses();
  // A retry is made from wherever the library happens to be.
  const SiteId site = operation.attempt == 0 ? current_site() : site_of(operation.id);
  bool must_wait = page_->wants(ProcessPage::fates);
  for (Descriptor& descriptor : descriptors) {
    const Transaction& transaction = descriptor.transaction;
    descriptor.kind = &descriptor == &descriptors.back() ? Descriptor::Kind::post : Descriptor::Kind::link;
    descriptor.traits |= (is_marked ? Descriptor::marked : 0) | (is_internal ? Descriptor::unchecked : 0);
    descriptor.operation = operation;
    descriptor.site = site;
    descriptor.thread = is_checking() ? thread_number() : 0;
    prepare(descriptor, is_settled);
    // Until the daemon has read the source.
    must_wait |= descriptor.reads_source_at_post() && !travels_in_ring(transaction);
  }
  const int64_t posted = page_->wants(ProcessPage::times) ? stamp_of(model_now()) : 0;
  std::unique_lock lock(ring_mutex_);
  for (Descriptor& descriptor : descriptors) {
    const Transaction& transaction = descriptor.transaction;
    descriptor.posted_ns = posted;
    std::byte* behind = append(descriptor);
    if (offsets != nullptr) std::memcpy(behind, offsets, offsets_bytes(descriptor));
    if (descriptor.payload_bytes != 0) pack_payload(transaction, behind + offsets_bytes(descriptor));
    page_->lane_posts.count(transaction);
  }
  const uint64_t tail = publish();
  lock.unlock();
  if (must_wait) poll_until([&] { return page_->ring_head.load(std::memory_order_acquire) >= tail; });
  if (must_wait) outwait_pause();
  if (!is_retired_by_caller && operation.id != 0) retire_operation(operation.id);
  skip_own_work();
}

void Port::outwait_pause() const {
  const auto left = [this] { return Duration(page_->paused_until_ns - stamp_of(model_now())); };
  if (is_simulated() && left() > Duration{}) yield_for(left());
  poll_until([&] { return left() <= Duration{}; });
}

void Port::retire_operation(uint64_t id, bool is_only_local) {
  if (!page_->wants(ProcessPage::retirements) || this != if_open()) return skip_own_work();
  const NoCancel no_cancel;
  if (is_checking()) flush_accesses();
  auto [settlements, has_news] = is_checking() ? buffers_.close(id) : BufferWatch::Closed();
  const SiteId site = settlements.empty() ? SiteId{} : current_site();
  Descriptor retirement;
  retirement.kind = Descriptor::Kind::retire;
  retirement.operation.id = id;
  retirement.traits = is_only_local ? Descriptor::local_event : 0;
  retirement.thread = thread_number();
  const std::lock_guard lock(ring_mutex_);
  for (Descriptor& settlement : settlements) {
    settlement.site = site;
    settlement.thread = retirement.thread;
    append(settlement);
  }
  append(retirement);
  // The rest can wait for the next post to wake the daemon.
  has_news ? publish() : ring_.publish();
  skip_own_work();
}

void Port::report(Misuse misuse, const char* text, SiteId other) try {
  if (is_checking()) ask(protocol::NoteMisuse{misuse, text, current_site(), other});
} catch (const std::exception& error) {
  say("cannot report that %s: %s", text, error.what());
}

}  // namespace gnisim::port
