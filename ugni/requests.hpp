// The source side of a completion queue: a request slot for each post whose entries the program has yet to
// complete. One thread may post while another takes entries; beyond that the program serialises, as on a
// Cray.
#pragma once

#include <gni_pub.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <optional>

namespace gnisim::ugni {

// A ring from one producing thread to one consuming thread. The caller never has more than `capacity` items
// inside.
template <class Item>
class SpscRing {
 public:
  SpscRing() = default;

  void reserve(uint32_t capacity) {
    mask_ = std::bit_ceil(capacity) - 1;
    items_ = std::make_unique_for_overwrite<Item[]>(mask_ + 1);
  }

  uint32_t size() const {
    return tail_.load(std::memory_order_acquire) - head_.load(std::memory_order_relaxed);
  }

  void push(Item item) {
    const uint32_t tail = tail_.load(std::memory_order_relaxed);
    items_[tail & mask_] = item;
    tail_.store(tail + 1, std::memory_order_release);
  }

  // Takes the oldest item. The caller has seen that size() is above 0.
  Item pop() {
    const uint32_t head = head_.load(std::memory_order_relaxed);
    const Item item = items_[head & mask_];
    head_.store(head + 1, std::memory_order_release);
    return item;
  }

 private:
  std::unique_ptr<Item[]> items_;
  uint32_t mask_ = 0;
  std::atomic<uint32_t> head_{0};
  std::atomic<uint32_t> tail_{0};
};

struct Request {
  // The descriptor is null for a message, which has none.
  gni_post_descriptor_t* descriptor;
  gni_ep* endpoint;
  // The serial number tells the endpoint from a later one in the same memory.
  uint64_t endpoint_serial;
  // These hold the LOCAL and GLOBAL event bits that the post asked for, and those that are not yet completed.
  uint16_t events;
  uint16_t events_left;
  // The daemon completes a chain without knowing that a link which the posting thread drove has overrun a
  // remote queue. This then counts down to the chain's last entry, which must report the overrun. It is 0
  // otherwise.
  uint8_t entries_until_overrun;
  // Under --check: the program has taken an entry of it.
  bool has_had_entry;
  // Under --check this is the operation id of a post that the program itself has made. It is 0 otherwise.
  uint64_t operation;
};

class Requests {
 public:
  // A transaction id has 16 bits.
  static constexpr uint32_t slots_max = 1U << 16;

  void reserve(uint32_t slots) {
    slots_ = std::min(slots, slots_max);
    requests_ = std::make_unique_for_overwrite<Request[]>(slots_);
    freed_.reserve(slots_);
  }

  uint32_t slots() const { return slots_; }
  bool has_room() const { return freed_.size() != 0 || used_.load(std::memory_order_relaxed) < slots_; }
  bool is_idle() const { return freed_.size() == used_.load(std::memory_order_relaxed); }

  bool has_open_message() const {
    return std::any_of(requests_.get(), requests_.get() + used_.load(), [](const Request& request) {
      return request.events_left != 0 && request.descriptor == nullptr;
    });
  }

  // Takes a slot, and gives its transaction id. The caller has seen has_room().
  uint32_t open(const Request& request) {
    const uint32_t used = used_.load(std::memory_order_relaxed);
    const uint32_t tid = freed_.size() != 0 ? freed_.pop() : used;
    requests_[tid] = request;
    if (tid == used) used_.store(used + 1, std::memory_order_release);
    return tid;
  }

  // Gives the request, or null unless it is open.
  Request* find(uint64_t tid) const {
    return tid < used_.load(std::memory_order_acquire) && requests_[tid].events_left != 0 ? &requests_[tid]
                                                                                          : nullptr;
  }

  void close(uint32_t tid) {
    requests_[tid].events_left = 0;
    freed_.push(static_cast<uint16_t>(tid));
  }

 private:
  std::unique_ptr<Request[]> requests_;
  uint32_t slots_ = 0;
  // Slots beyond this have never been touched, and so cost no memory.
  std::atomic<uint32_t> used_{0};
  SpscRing<uint16_t> freed_;
};

}  // namespace gnisim::ugni
