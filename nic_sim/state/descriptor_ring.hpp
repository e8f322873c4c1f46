// The two ends of the ring that carries descriptors from a process to the daemon.
#pragma once

#include <cstring>
#include <span>

#include "nic_sim/state/layout.hpp"

namespace gnisim {

inline constexpr uint64_t ring_look_ahead = 8 * cache_line;

constexpr uint64_t offsets_bytes(const Descriptor& descriptor) {
  return descriptor.transaction.has(Transaction::indexed) ? descriptor.transaction.pieces * sizeof(uint64_t)
                                                          : 0;
}

constexpr uint64_t record_bytes(const Descriptor& descriptor) {
  return sizeof(Descriptor) + offsets_bytes(descriptor) + round_up(descriptor.payload_bytes, 8);
}

// For one thread at a time. Nothing shows before publish(), so a writer may die at any point.
class RingWriter {
 public:
  explicit RingWriter(ProcessPage& page) : page_(page) {}

  // Returns where the offsets and the payload go, or null while the ring is too full.
  std::byte* append(const Descriptor& descriptor) {
    const uint64_t bytes = record_bytes(descriptor);
    const uint64_t to_end = ring_bytes - tail_ % ring_bytes;
    const uint64_t skipped = bytes > to_end ? to_end : 0;
    const auto has_room = [&] { return tail_ + skipped + bytes - seen_head_ <= ring_bytes; };
    if (!has_room()) seen_head_ = page_.ring_head.load(std::memory_order_acquire);
    if (!has_room()) return nullptr;
    if (skipped != 0) page_.ring[tail_ % ring_bytes] = std::byte{raw(Descriptor::Kind::padding)};
    std::byte* record = &page_.ring[(tail_ + skipped) % ring_bytes];
    std::memcpy(record, &descriptor, sizeof descriptor);
    tail_ += skipped + bytes;
    // The daemon has these lines since the last lap, and publish() would wait for each.
    for (uint64_t ahead = ring_look_ahead; ahead < ring_look_ahead + sizeof descriptor; ahead += cache_line)
      prefetch_for_write(&page_.ring[(tail_ + ahead) % ring_bytes]);
    return record + sizeof descriptor;
  }

  bool has_room_for(uint64_t bytes) const {
    return tail_ + 2 * bytes - page_.ring_head.load(std::memory_order_acquire) <= ring_bytes;
  }

  uint64_t publish() {
    page_.ring_tail.store(tail_);
    return tail_;
  }

 private:
  ProcessPage& page_;
  uint64_t tail_ = 0;
  uint64_t seen_head_ = 0;
};

class RingReader {
 public:
  enum class Result { record, empty, corrupt };

  struct Record {
    Descriptor descriptor;
    // Still in the ring: valid until consume(), and open to change by the writer.
    std::span<const std::byte> offsets;
    std::span<std::byte> payload;
  };

  explicit RingReader(ProcessPage& page) : page_(page) {}

  bool empty() const { return page_.ring_tail.load() == head_; }

  Result peek(Record& record) {
    if (seen_tail_ == head_) seen_tail_ = page_.ring_tail.load();
    if (seen_tail_ == head_) return Result::empty;
    if (seen_tail_ - head_ > ring_bytes) return Result::corrupt;
    uint64_t start = head_;
    if (page_.ring[start % ring_bytes] == std::byte{raw(Descriptor::Kind::padding)})
      start = round_up(start + 1, ring_bytes);
    const uint64_t at = start % ring_bytes;
    if (!fits(at, sizeof(Descriptor), ring_bytes)) return Result::corrupt;
    std::memcpy(&record.descriptor, &page_.ring[at], sizeof(Descriptor));
    const uint64_t bytes = record_bytes(record.descriptor);
    if (!fits(at, bytes, ring_bytes) || !fits(start - head_, bytes, seen_tail_ - head_))
      return Result::corrupt;
    std::byte* offsets = page_.ring.data() + at + sizeof(Descriptor);
    record.offsets = {offsets, offsets_bytes(record.descriptor)};
    record.payload = {offsets + record.offsets.size(), record.descriptor.payload_bytes};
    next_ = start + bytes;
    for (uint64_t ahead = start + ring_look_ahead; ahead < std::min(next_ + ring_look_ahead, seen_tail_);
         ahead += cache_line)
      __builtin_prefetch(&page_.ring[ahead % ring_bytes]);
    return Result::record;
  }

  void consume() { head_ = next_; }

  // Gives the room back. Once for many records, or a waiting writer would pull the cache lines over for each.
  void release() { page_.ring_head.store(head_, std::memory_order_release); }

 private:
  ProcessPage& page_;
  uint64_t head_ = 0;
  uint64_t next_ = 0;
  uint64_t seen_tail_ = 0;
};

}  // namespace gnisim
