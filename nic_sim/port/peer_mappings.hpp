// This process's mappings of other processes' mappable memory, made on first use. Only so many peers are
// mapped, because page tables for all of a large job would cost more than copying does.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "nic_sim/state/layout.hpp"
#include "nic_sim/state/shared_memory.hpp"

namespace gnisim::port {

class Port;

class PeerMappings {
 public:
  PeerMappings();

  // Null if the segment is not mapped. For both, the caller holds a hazard on a region inside it.
  std::byte* find(SegmentId segment) const {
    const Known& known = known_[segment.index % segments_max];
    return known.serial.load(std::memory_order_acquire) == segment.serial ? known.base : nullptr;
  }
  // Null if it cannot be.
  std::byte* map(Port& port, SegmentId segment, uint32_t owner);

 private:
  struct Known {
    // Release: whoever sees the serial sees `base`.
    std::atomic<uint32_t> serial;
    std::byte* base;
  };

  struct Mapped {
    Mapping mapping;
    uint32_t index;
    uint32_t owner;
  };

  void unmap_dropped(Port& port);

  // From calloc, whose pages cost nothing until used.
  std::unique_ptr<Known[], decltype(&std::free)> known_;
  std::mutex mutex_;
  std::map<uint32_t, Mapped> by_serial_;
  std::map<uint32_t, uint32_t> segments_of_owner_;
  uint32_t seen_dropped_ = 0;
  uint64_t mapped_bytes_ = 0;
  bool out_of_room_ = false;
};

}  // namespace gnisim::port
