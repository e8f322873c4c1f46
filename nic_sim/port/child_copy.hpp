// A private copy of one range of mappable memory, which the parent makes for the child of a fork. Nothing
// here allocates. The system calls are made directly, because sanitizers would forget what they know of these
// addresses.
#pragma once

#include <array>

#include "nic_sim/host/address_space.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::port {

class ChildCopy {
 public:
  // An empty one. False if there is no room.
  bool reserve(protocol::Range range);
  // From the file, where the range starts at `offset`.
  void fill_from_file(int file, uint64_t offset);
  // For a file whose descriptor the program has closed. A heap is too large to read, so there only pages that
  // are in memory count.
  void fill_from_memory(const MemoryArea& area, bool is_heap);

  // Replaces an area of the range.
  bool put_in_place(const MemoryArea& area) const;
  void drop();

 private:
  struct Stretch {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  // These take addresses of the original.
  uint64_t copy_of(uint64_t address) const { return copy_ + (address - raw(range_.address)); }
  void note_filled(uint64_t start, uint64_t end);
  void populate(uint64_t start, uint64_t end) const;

  protocol::Range range_;
  uint64_t room_ = 0;
  uint64_t copy_ = 0;
  // In rising order. Outside them the copy is empty.
  std::array<Stretch, 256> filled_;
  size_t filled_count_ = 0;
};

// It reads past the sanitizers.
bool is_all_zero(const std::byte* start, uint64_t bytes);

}  // namespace gnisim::port
