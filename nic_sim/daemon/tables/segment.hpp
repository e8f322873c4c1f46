// The mappable memory of a protection domain's processes, each piece in a file that peers can map.
#pragma once

#include <list>
#include <map>

#include "nic_sim/daemon/tables/index_pool.hpp"
#include "nic_sim/state/fabric.hpp"
#include "nic_sim/state/shared_memory.hpp"

namespace gnisim::daemon {

class SegmentTable {
 public:
  // Regions inside a segment keep it alive, for posters that are still inside them.
  class Segment {
   public:
    // An adopted file is the program's own, and so may shrink.
    Segment(SegmentTable& table, UniqueFd memory, uint64_t length, bool is_adopted);
    Segment(const Segment&) = delete;
    ~Segment();

    SegmentId id() const { return id_; }
    int fd() const { return memory_.get(); }
    uint64_t length() const { return length_; }
    // The daemon's mapping, or null if there is no room for one. Huge heaps do not all fit into one address
    // space, so it is valid only until a few other segments have been asked for theirs.
    std::byte* data();
    bool maps(const void* address) const {
      return address_of(address) - address_of(mapping_.data()) < mapping_.size();
    }

   private:
    void map();
    void unmap();

    SegmentTable& table_;
    UniqueFd memory_;
    uint64_t length_;
    Mapping mapping_;
    // Its place among the segments that are mapped.
    std::list<Segment*>::iterator place_;
    SegmentId id_;
  };

  explicit SegmentTable(const Fabric& fabric) : fabric_(fabric) {}

  // Null if there is none.
  const Segment* find(uint32_t serial) const {
    const auto found = by_serial_.find(serial);
    return found == by_serial_.end() ? nullptr : found->second;
  }

 private:
  const Fabric& fabric_;
  IndexPool indexes_{segments_max, "pieces of mappable memory"};
  uint32_t last_serial_ = 0;
  std::map<uint32_t, const Segment*> by_serial_;
};

using Segment = SegmentTable::Segment;

}  // namespace gnisim::daemon
