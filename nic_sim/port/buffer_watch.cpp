#include "nic_sim/port/buffer_watch.hpp"

#include <unistd.h>

#include <algorithm>

#include "nic_sim/engine/mover.hpp"
#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/port/mappable_memory.hpp"
#include "nic_sim/port/outside_watch.hpp"

namespace gnisim::port {
namespace {

// As a double, a pointer or an integer, it is absurd.
constexpr std::byte poison{0xF5};
constexpr uint64_t poison_step = uint64_t{256} << 10;
constexpr size_t entries_searched_max = 1024;

// By system calls, since the program may have freed or unmapped the buffer.
engine::Window own_memory() {
  return {{Address{0}, unlimited, engine::Run::Kind::private_memory}, nullptr, {getpid()}};
}

// Reading directly is ten times as fast. A fetch's destination may be closed to that, by
// memory_tools::forbid.
uint64_t digest_of(const Transaction& local) {
  const bool is_safe = local.action == Action::put && MappableMemory::of_process().is_still_mapped(
                                                          {Address{local.local_offset}, local.local_span()});
  return engine::digest_local(local, is_safe ? engine::Window::own_memory(0) : own_memory());
}

void for_each_piece(const Transaction& transaction, void (*mark)(const void*, size_t)) {
  for (uint64_t piece = 0; piece < std::max<uint64_t>(transaction.pieces, 1); ++piece)
    mark(pointer_to(Address{transaction.local_offset} + piece * transaction.local_stride()),
         transaction.length);
}

bool fill_with_poison(Transaction transaction) {
  std::vector<std::byte> bytes;
  for (uint64_t left = transaction.payload_bytes(); left != 0; left -= bytes.size()) {
    if (transaction.pieces == 0) transaction.length = std::min(left, poison_step);
    bytes.assign(transaction.payload_bytes(), poison);
    if (!engine::access_local(transaction, own_memory(), Direction::write, bytes.data()).done()) return false;
    transaction.local_offset += bytes.size();
  }
  return true;
}

// By their outer bounds.
bool may_overlap(const Transaction& first, const Transaction& second) {
  return first.local_offset < second.local_offset + second.local_span() &&
         second.local_offset < first.local_offset + first.local_span();
}

}  // namespace

void BufferWatch::open(Descriptor& descriptor, Address buffer, bool may_poison) {
  const OwnSystemCalls own;
  Entry entry{0, descriptor.site, descriptor.transaction};
  Transaction& local = entry.transaction;
  local.local_offset = raw(buffer);
  const bool has_buffer = buffer != Address{} && (local.action == Action::put || local.writes_local());
  // A flagged response is there to be watched.
  if (!has_buffer || local.has(Transaction::response_flag)) local.length = 0;
  // A post that a fence or its delivery mode puts behind another may rightly share that one's buffer.
  Transaction promised = local;
  promised.order = descriptor.promised_order();
  // Any earlier post may still be in flight, but a runtime makes no fences.
  const auto may_be_busy = [&](size_t lane) {
    return lane != fence_lane || !descriptor.has(Descriptor::marked);
  };
  if (may_poison && may_follow(promised, may_be_busy) && local.writes_local()) {
    const std::lock_guard lock(mutex_);
    may_poison = by_operation_.size() <= entries_searched_max &&
                 std::none_of(by_operation_.begin(), by_operation_.end(),
                              [&](const auto& open) { return may_overlap(open.second.transaction, local); });
  }
  entry.is_poisoned = may_poison && local.writes_local() && local.length != 0 && fill_with_poison(local);
  if (entry.is_poisoned) for_each_piece(local, memory_tools::forbid);
  descriptor.digest = entry.digest = digest_of(local);
  const std::lock_guard lock(mutex_);
  descriptor.serial = entry.serial = ++last_serial_;
  by_operation_.emplace(descriptor.operation.id, entry);
}

BufferWatch::Closed BufferWatch::close(uint64_t operation) {
  const OwnSystemCalls own;
  Closed closed;
  const std::lock_guard lock(mutex_);
  while (const auto extracted = by_operation_.extract(operation)) {
    const Entry& entry = extracted.mapped();
    Descriptor& settlement = closed.settlements.emplace_back();
    settlement.kind = Descriptor::Kind::settle;
    settlement.serial = entry.serial;
    settlement.digest = digest_of(entry.transaction);
    closed.has_news |= entry.transaction.writes_local() || settlement.digest != entry.digest;
    if (entry.is_poisoned) for_each_piece(entry.transaction, memory_tools::allow);
  }
  return closed;
}

SiteId BufferWatch::site_of(uint64_t operation) {
  const std::lock_guard lock(mutex_);
  const auto found = by_operation_.lower_bound(operation);
  return found != by_operation_.end() && found->first == operation ? found->second.site : SiteId{};
}

}  // namespace gnisim::port
