#include "nic_sim/daemon/traffic/rings.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace gnisim::daemon {
namespace {

constexpr size_t records_in_ring_max = ring_bytes / sizeof(Descriptor);

bool is_sound(const Descriptor& descriptor, Chip chip) {
  const Transaction& transaction = descriptor.transaction;
  if (descriptor.kind == Descriptor::Kind::notes) return descriptor.payload_bytes % sizeof(gnisim_note) == 0;
  if (descriptor.kind == Descriptor::Kind::waited) return descriptor.payload_bytes == sizeof(WaitNote);
  const bool carries_put =
      transaction.action == Action::put && descriptor.payload_bytes == transaction.payload_bytes();
  return descriptor.kind < Descriptor::Kind::padding && descriptor.source_events <= 2 &&
         is_well_formed(transaction, chip) && (descriptor.payload_bytes == 0 || carries_put);
}

// The process can change what lies in its ring at any moment.
template <class Item>
std::vector<Item> copy_of(std::span<const std::byte> bytes) {
  std::vector<Item> items(bytes.size() / sizeof(Item));
  if (!items.empty()) std::memcpy(items.data(), bytes.data(), bytes.size());
  return items;
}

}  // namespace

bool Rings::Ring::take(const RingReader::Record& record) const {
  const Descriptor& descriptor = record.descriptor;
  const Process& process = queue->process();
  JobTraffic& traffic = scheduler->traffic();
  if (!is_sound(descriptor, process.protection_domain().chip())) return false;
  switch (descriptor.kind) {
    case Descriptor::Kind::retire:
      traffic.steering->retire(process, descriptor.operation.id);
      [[fallthrough]];
    case Descriptor::Kind::settle: traffic.events.publish(event::CompletionSeen{process, descriptor}); break;
    case Descriptor::Kind::driven:
      traffic.events.publish(event::Driven{process, descriptor, copy_of<uint64_t>(record.offsets)});
      break;
    case Descriptor::Kind::notes:
      for (const gnisim_note& note : copy_of<gnisim_note>(record.payload))
        traffic.events.publish(event::Noted{process, descriptor.thread, note});
      break;
    case Descriptor::Kind::waited:
      traffic.events.publish(
          event::Waited{process, copy_of<WaitNote>(record.payload).front(), descriptor.site});
      break;
    case Descriptor::Kind::exit: traffic.events.publish(event::Exits{process}); break;
    default: scheduler->admit(*queue, record);
  }
  return true;
}

bool Rings::Ring::read(size_t most) const {
  Process& process = queue->process();
  if (process.ring.empty() || std::exchange(process.is_ring_in_use, true)) return false;
  RingReader::Record record;
  // The ring of a process that has gone is read to its end, however full its queue is.
  for (; most != 0 && !process.is_killed && !(queue->is_full() && process.is_attached); --most) {
    const auto found = process.ring.peek(record);
    if (found == RingReader::Result::empty) break;
    if (found == RingReader::Result::corrupt || !take(record)) {
      on_damage();
      break;
    }
    process.ring.consume();
  }
  process.ring.release();
  process.is_ring_in_use = false;
  return most == 0;
}

std::vector<Rings::Group>::iterator Rings::group_of(const Process& process) {
  const FabricHeader* header = &process.protection_domain().fabric().header();
  return std::find_if(groups_.begin(), groups_.end(),
                      [=](const Group& group) { return group.header == header; });
}

void Rings::add(Scheduler& scheduler, SendQueue& queue, std::function<void()> on_damage,
                std::function<void()> on_doorbell) {
  const Process& process = queue.process();
  auto group = group_of(process);
  if (group == groups_.end())
    group = groups_.insert(group, Group{&process.protection_domain().fabric().header()});
  const uint32_t slot = slot_of_token(process.token);
  group->by_slot.resize(std::max<size_t>(group->by_slot.size(), slot + 1));
  group->by_slot[slot] = {&scheduler, &queue, std::move(on_damage), std::move(on_doorbell)};
  ++group->count;
}

void Rings::remove(const Process& process) {
  drain(process);
  const auto group = group_of(process);
  const Ring ring = std::exchange(group->by_slot.at(slot_of_token(process.token)), {});
  if (--group->count == 0) groups_.erase(group);
  ring.scheduler->close_queue(*ring.queue);
}

void Rings::drain(const Process& process) {
  group_of(process)->by_slot.at(slot_of_token(process.token)).read(records_in_ring_max);
}

bool Rings::poll() {
  // The number is bounded, so that no process keeps the others waiting.
  constexpr size_t records_per_turn = 256;
  bool has_worked = false;
  for (const Group& group : groups_) {
    group.header->pending.take_each(group.by_slot.size(), [&](uint32_t slot) {
      has_worked = true;
      if (slot >= group.by_slot.size() || group.by_slot[slot].queue == nullptr) return;
      const Ring& ring = group.by_slot[slot];
      ring.queue->process().unmap_watch.take_report();
      if (ring.on_doorbell) {
        ring.on_doorbell();
      } else if (ring.read(records_per_turn)) {
        ring.queue->process().mark_ring_pending();
      }
    });
  }
  return has_worked;
}

bool Rings::prepare_to_sleep() const {
  for (const Group& group : groups_) {
    group.header->daemon_asleep.store(1);
    if (group.header->pending.has_any(group.by_slot.size())) return false;
  }
  return true;
}

void Rings::wake_up() const {
  for (const Group& group : groups_) group.header->daemon_asleep.store(0, std::memory_order_relaxed);
}

void Rings::publish_spare_cores(int32_t cores) const {
  for (const Group& group : groups_) group.header->spare_cores = cores;
}

}  // namespace gnisim::daemon
