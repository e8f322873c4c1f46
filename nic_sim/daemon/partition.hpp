// The nodes and processes that share credentials, and the fabric through which they reach each other.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "nic_sim/state/event_queue.hpp"
#include "nic_sim/state/range_lock.hpp"
#include "nic_sim/state/shared_memory.hpp"

namespace gnisim::daemon {

class Partition;
struct Process;
struct Region;
class Segment;

// Hands out the numbers below a limit. The lowest free one comes first, which keeps tables dense.
class IndexPool {
 public:
  explicit IndexPool(uint32_t limit) : limit_(limit) {}

  uint32_t high_water() const { return fresh_; }
  // `what` names the things, for the refusal when none is left.
  uint32_t take(const char* what);
  void give_back(uint32_t index) { returned_.insert(index); }

 private:
  uint32_t limit_;
  uint32_t fresh_ = 0;
  std::set<uint32_t> returned_;
};

// A completion queue. Regions that name it keep it alive after the program has destroyed it.
class Queue {
 public:
  Queue(Partition& partition, uint32_t owner, uint32_t entries);
  Queue(const Queue&) = delete;
  ~Queue();

  const QueuePlace& place() const { return place_; }
  void push(uint64_t entry) const;
  void fire_channel() const;
  void attach_channel(UniqueFd pipe);

 private:
  Partition& partition_;
  uint32_t owner_;
  QueuePlace place_;
  UniqueFd channel_;
};

class Partition {
 public:
  Partition(Chip chip, uint32_t nodes, uint32_t pes);
  Partition(const Partition&) = delete;
  ~Partition();

  Chip chip() const { return chip_; }
  const Fabric& fabric() const { return fabric_; }
  int fd() const { return memory_.get(); }
  Locker locker() const { return {&fabric_, make_token(daemon_slot_, 0), false}; }

  bool makes_remote_fences() const { return makes_remote_fences_; }

  uint32_t add_node(NicAddress address);
  void remove_node(NicAddress address, uint32_t index);

  // Returns the process's token.
  uint32_t add_process(Process& process);
  void remove_process(uint32_t token);
  // Null for an empty slot.
  Process* process_at(uint32_t slot) const { return slot < processes_.size() ? processes_[slot] : nullptr; }
  // Null once that process has gone.
  Process* process_with(uint32_t token) const;
  uint32_t process_slots_used() const { return process_slots_.high_water(); }

  const Queue* find_queue(QueueId id) const;
  const Segment* find_segment(uint32_t serial) const;

  // No poster enters the region from now on.
  void withdraw(uint32_t node, RegionSlot slot) const;
  // Keeps a withdrawn region, with its queue and segments, until no poster is inside.
  void retire(std::shared_ptr<Region> region, uint32_t node, RegionSlot slot, uint32_t owner_token);
  void reap_retired();
  bool is_retiring(uint32_t node, RegionSlot slot) const {
    return retired_.contains(Hazard::name(node, slot));
  }
  bool has_retiring(uint32_t owner_token) const;
  // The names of the regions that posters are inside. A row that was withdrawn counts only after
  // fence_posters().
  std::set<uint32_t> regions_in_use() const;
  // False if the system is short of memory for it.
  bool fence_posters() const;

 private:
  friend Queue;
  friend Segment;

  struct Retired {
    std::shared_ptr<Region> region;
    uint32_t owner_token;
  };

  uint64_t allocate(uint32_t capacity);
  void release(uint64_t offset, uint32_t capacity);

  Chip chip_;
  bool makes_remote_fences_;
  // A region has been withdrawn since the last one.
  bool needs_remote_fence_ = false;
  UniqueFd memory_;
  Mapping mapping_;
  Fabric fabric_;

  IndexPool nodes_;
  IndexPool process_slots_;
  uint32_t daemon_slot_;
  uint32_t tenants_ = 0;
  std::vector<Process*> processes_;

  uint64_t arena_used_ = 0;
  std::multimap<uint32_t, uint64_t> free_queues_;  // Offsets by capacity.
  uint32_t last_queue_ = 0;
  std::map<QueueId, const Queue*> queues_;

  IndexPool segment_indexes_{segments_max};
  uint32_t last_segment_ = 0;
  std::map<uint32_t, const Segment*> segments_;

  // By hazard name. Last, because its regions give their queues and segments back to the members above.
  std::multimap<uint32_t, Retired> retired_;
};

}  // namespace gnisim::daemon
