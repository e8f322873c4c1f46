// Handing posts to the daemon.
#include "nic_sim/port/port.hpp"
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
  FabricHeader& header = fabric_.header();
  auto& pending = header.pending[slot() / 64];
  const uint64_t bit = uint64_t{1} << slot() % 64;
  if ((pending.load() & bit) == 0) pending.fetch_or(bit);
  if (header.daemon_asleep.load() != 0 && header.daemon_asleep.exchange(0) != 0) {
    const uint64_t one = 1;
    std::ignore = write(doorbell_.get(), &one, sizeof one);
  }
  return tail;
}

void Port::submit(std::span<Descriptor> descriptors, const uint64_t* offsets) {
  check_process();
  Operation operation = this_thread.operation;
  const bool is_marked = operation.id != 0;
  if (!is_marked) {
    for (const Descriptor& descriptor : descriptors)
      operation.bytes += descriptor.transaction.program_bytes();
    if (descriptors.size() > 1) operation.id = new_operation_id();
  }

  const NoCancel no_cancel;
  if (job_.time_scale && gnisim_clock_stretch != nullptr) gnisim_clock_stretch(*job_.time_scale);
  // A retry is made from wherever the library happens to be.
  const SiteId site = operation.attempt == 0 ? current_site() : SiteId{};
  const Duration posted = Clock::now().time_since_epoch();
  bool must_wait = channel_->wants(Channel::lockstep);
  std::unique_lock lock(ring_mutex_);
  for (Descriptor& descriptor : descriptors) {
    const Transaction& transaction = descriptor.transaction;
    descriptor.kind = &descriptor == &descriptors.back() ? Descriptor::Kind::post : Descriptor::Kind::link;
    descriptor.operation = operation;
    descriptor.site = site;
    descriptor.posted_ns = posted.count();
    descriptor.payload_bytes =
        travels_in_ring(transaction) ? static_cast<uint32_t>(transaction.payload_bytes()) : 0;
    // Until the daemon has read the source.
    must_wait |=
        transaction.action == Action::put && transaction.unit == Unit::fma && !travels_in_ring(transaction);
    std::byte* behind = append(descriptor);
    if (offsets != nullptr) std::memcpy(behind, offsets, offsets_bytes(descriptor));
    if (descriptor.payload_bytes != 0) pack_payload(transaction, behind + offsets_bytes(descriptor));
    if (transaction.order != Order::none) channel_->lane_to(transaction.target).fetch_add(1);
    if (transaction.has(Transaction::fence)) channel_->fences_in_flight.fetch_add(1);
  }
  const uint64_t tail = publish();
  lock.unlock();
  if (must_wait) poll_until([&] { return channel_->ring_head.load(std::memory_order_acquire) >= tail; });
  if (!is_marked && operation.id != 0) retire_operation(operation.id);
}

void Port::retire_operation(uint64_t id) {
  if (!channel_->wants(Channel::retirements)) return;
  Descriptor retirement;
  retirement.kind = Descriptor::Kind::retire;
  retirement.operation.id = id;
  const NoCancel no_cancel;
  const std::lock_guard lock(ring_mutex_);
  append(retirement);
  // It can wait for the next post to wake the daemon.
  ring_.publish();
}

}  // namespace gnisim::port
