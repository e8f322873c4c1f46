// A completion queue in shared memory: any number of producers, in any process, and no lock.
//
// A slot holds an entry or, while empty, the number of the lap that may fill it next. One compare-swap
// both claims a slot and publishes its entry, so a producer that dies leaves nothing half done.
//
// There are twice as many slots as the capacity. Taking an entry empties the slot that lies one capacity
// ahead, so the owner need not write to the cache line that a producer is filling.
#pragma once

#include "nic_sim/host/futex.hpp"
#include "nic_sim/model/cq_entry.hpp"
#include "nic_sim/state/fabric.hpp"

namespace gnisim {

class EventQueue {
 public:
  struct Pushed {
    bool overran = false;
    // The queue was armed for its completion channel, which only the daemon can signal.
    bool fired_channel = false;
  };

  static constexpr uint64_t bytes_for(uint32_t capacity) {
    return sizeof(QueueHeader) + 2 * uint64_t{capacity} * sizeof(Slot);
  }

  EventQueue() = default;
  EventQueue(const Fabric& fabric, const QueuePlace& place, uint32_t owner)
      : header_(&fabric.queue(place.offset)),
        fabric_(&fabric.header()),
        owner_(owner),
        capacity_(place.capacity) {}

  Pushed push(uint64_t entry) const {
    if (capacity_ == 0) return {};
    return store(entry) ? Pushed{false, wake()} : lose_event();
  }

  // Adds an entry with plain stores, for a producer that knows all the others. It does so only if the queue
  // has room and has had exactly `pushed` entries, which shows that no other producer is at work. It wakes
  // nobody.
  bool try_push_alone(uint64_t entry, uint32_t pushed) const {
    const uint64_t tail = header_->tail.load(std::memory_order_acquire);
    if (capacity_ == 0 || static_cast<uint32_t>(tail) != pushed) return false;
    Slot& next = slot(tail);
    if (next.load(std::memory_order_acquire) != lap(tail)) return false;
    next.store(entry, std::memory_order_release);
    header_->tail.store(tail + 1, std::memory_order_release);
    return true;
  }

  // Lets the next slot travel to this core while the data does.
  void prepare_push() const {
    if (capacity_ != 0) prefetch_for_write(&slot(header_->tail.load(std::memory_order_relaxed)));
  }

  // As if the queue had been full.
  Pushed lose_event() const {
    header_->overrun.store(1);
    return {true, wake()};
  }

  // Tells the watchers of a new event. The store that made it must be sequentially consistent.
  bool wake() const {
    if (header_->watchers.load() == 0) return false;
    const uint32_t watchers = header_->watchers.exchange(0);
    if ((watchers & QueueHeader::sleeper) != 0) ring_bell(*fabric_, owner_);
    return (watchers & QueueHeader::channel) != 0;
  }

  // The rest is for the owner. Look at the queue once more after watch() and before sleeping.
  void watch(QueueHeader::Watcher watcher) const {
    header_->watchers.fetch_or(watcher);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  bool has_entry() const {
    return capacity_ != 0 &&
           is_entry(slot(header_->head.load(std::memory_order_relaxed)).load(std::memory_order_acquire));
  }
  // For anyone, as a hint.
  uint64_t taken() const { return header_->head.load(); }
  uint64_t waiting() const {
    return std::min<uint64_t>(header_->tail.load() - std::min(header_->tail.load(), taken()), capacity_);
  }
  bool has_overrun() const { return header_->overrun.load(std::memory_order_relaxed) != 0; }
  void clear_overrun() const { header_->overrun.store(0); }

  // 0 if there is none.
  uint64_t pop() const {
    if (capacity_ == 0) return 0;
    const uint64_t head = header_->head.load(std::memory_order_relaxed);
    const uint64_t entry = slot(head).load(std::memory_order_acquire);
    if (!is_entry(entry)) return 0;
    slot(head + capacity_).store(lap(head) + 1, std::memory_order_release);
    header_->head.store(head + 1, std::memory_order_release);
    return entry;
  }

 private:
  using Slot = std::atomic<uint64_t>;

  static bool is_entry(uint64_t word) { return cq_entry::Source::get(word) != 0; }
  uint64_t lap(uint64_t position) const { return position >> std::countr_zero(capacity_); }
  Slot& slot(uint64_t position) const {
    return reinterpret_cast<Slot*>(header_ + 1)[position & (2 * uint64_t{capacity_} - 1)];
  }

  bool store(uint64_t entry) const {
    // Each round that fails has seen another producer succeed. The bound is for a queue that was scribbled
    // on.
    constexpr int rounds_max = 1 << 16;
    for (int round = 0; round < rounds_max; ++round) {
      uint64_t tail = header_->tail.load();
      const auto claim = [&] {
        uint64_t empty = lap(tail);
        return slot(tail).compare_exchange_strong(empty, entry);
      };
      bool claimed = claim();
      if (!claimed) {
        if (static_cast<int64_t>(tail - header_->head.load()) >= int64_t{capacity_}) return false;
        // The owner has emptied the slot by now, if an earlier lap's entry was what stood in the way.
        claimed = claim();
      }
      header_->tail.compare_exchange_strong(tail, tail + 1);
      if (claimed) return true;
    }
    return false;
  }

  QueueHeader* header_ = nullptr;
  FabricHeader* fabric_ = nullptr;
  uint32_t owner_ = 0;
  uint32_t capacity_ = 0;
};

}  // namespace gnisim
