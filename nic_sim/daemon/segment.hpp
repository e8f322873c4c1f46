// Mappable memory of some process. Regions inside it keep it alive, for posters that are still inside.
#pragma once

#include <list>

#include "nic_sim/daemon/partition.hpp"

namespace gnisim::daemon {

class Segment {
 public:
  Segment(Partition& partition, UniqueFd memory, uint64_t length);
  Segment(const Segment&) = delete;
  ~Segment();

  SegmentId id() const { return id_; }
  int fd() const { return memory_.get(); }
  uint64_t length() const { return length_; }

  // The daemon's mapping, or null if there is no room for one. Huge heaps do not all fit into one address
  // space, so it is valid only until a few other segments have been asked for theirs.
  std::byte* data();

 private:
  void map();
  void unmap();

  Partition& partition_;
  UniqueFd memory_;
  uint64_t length_;

  Mapping mapping_;
  // Among those that are mapped.
  std::list<Segment*>::iterator place_;
  SegmentId id_;
};

}  // namespace gnisim::daemon
