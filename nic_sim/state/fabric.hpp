// Finds the tables of layout.hpp in a mapped fabric.
#pragma once

#include "nic_sim/state/layout.hpp"

namespace gnisim {

inline constexpr uint64_t host_page_bytes_max = uint64_t{64} << 10;
static_assert(region_slots * sizeof(RegionEntry) % host_page_bytes_max == 0);

struct FabricShape {
  uint32_t nodes = 0;
  uint32_t processes = 0;
  uint64_t arena_bytes = 0;

  uint64_t processes_offset() const { return sizeof(FabricHeader); }
  uint64_t nodes_offset() const { return processes_offset() + processes * sizeof(ProcessSlot); }
  uint64_t regions_offset() const {
    return round_up(nodes_offset() + nodes * sizeof(NodeSlot), host_page_bytes_max);
  }
  uint64_t arena_offset() const {
    return regions_offset() + uint64_t{nodes} * region_slots * sizeof(RegionEntry);
  }
  uint64_t bytes() const { return arena_offset() + arena_bytes; }
};

// A process's token is its slot's index and a count of the slot's tenants.
constexpr uint32_t make_token(uint32_t index, uint32_t tenant) { return (tenant % 0x7FFF + 1) << 16 | index; }
constexpr uint32_t slot_of_token(uint32_t token) { return token & 0xFFFF; }

// The slots lie right behind the header.
inline void ring_bell(FabricHeader& header, uint32_t slot) {
  std::atomic<uint32_t>& bell = reinterpret_cast<ProcessSlot*>(&header + 1)[slot].bell;
  if (!header.is_simulated.load(std::memory_order_relaxed)) return ring(bell);
  bell.fetch_add(1);
  header.rung.add(slot);
}

class Fabric {
 public:
  Fabric() = default;
  Fabric(std::byte* base, const FabricShape& shape)
      : header_(reinterpret_cast<FabricHeader*>(base)),
        regions_(reinterpret_cast<RegionEntry*>(base + shape.regions_offset())),
        processes_(reinterpret_cast<ProcessSlot*>(base + shape.processes_offset())),
        nodes_(reinterpret_cast<NodeSlot*>(base + shape.nodes_offset())),
        arena_(base + shape.arena_offset()),
        shape_(shape) {}

  const FabricShape& shape() const { return shape_; }
  FabricHeader& header() const { return *header_; }
  ProcessSlot& process(uint32_t index) const { return processes_[index]; }
  NodeSlot& node(uint32_t index) const { return nodes_[index]; }
  QueueHeader& queue(uint64_t offset) const { return *reinterpret_cast<QueueHeader*>(arena_ + offset); }

  // The low rows of all nodes lie together, so an all-to-all touches few pages.
  RegionEntry& region(uint32_t node, RegionSlot slot) const {
    constexpr size_t run = 8;
    return regions_[(raw(slot) / run * shape_.nodes + node) * run + raw(slot) % run];
  }

  bool lives(uint32_t token) const {
    return slot_of_token(token) < shape_.processes && process(slot_of_token(token)).token.load() == token;
  }

 private:
  FabricHeader* header_ = nullptr;
  RegionEntry* regions_ = nullptr;
  ProcessSlot* processes_ = nullptr;
  NodeSlot* nodes_ = nullptr;
  std::byte* arena_ = nullptr;
  FabricShape shape_;
};

}  // namespace gnisim
