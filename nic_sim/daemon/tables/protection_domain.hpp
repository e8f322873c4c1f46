// The nodes and processes that share credentials, and the fabric through which they reach each other.
//
// Posters use the fabric's memory-handle tables without a lock. So a region leaves in two steps: its row is
// withdrawn at once, and the region itself is retired, which keeps its slot, queue and segments alive until
// no poster's hazard names it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "nic_sim/daemon/tables/region.hpp"

namespace gnisim::daemon {

class ProtectionDomain {
 public:
  ProtectionDomain(Chip chip, uint32_t credential_set, uint32_t nodes, uint32_t pes);
  ProtectionDomain(const ProtectionDomain&) = delete;

  Chip chip() const { return chip_; }
  uint32_t credential_set() const { return credential_set_; }
  const Fabric& fabric() const { return fabric_; }
  int fd() const { return memory_.get(); }
  Locker locker() const { return {&fabric_, make_token(daemon_slot_, 0), false}; }
  bool makes_remote_fences() const { return makes_remote_fences_; }
  QueueTable& queues() { return queues_; }
  const QueueTable& queues() const { return queues_; }
  SegmentTable& segments() { return segments_; }

  Credential credential(uint8_t index) const { return credential_of(credential_set_, index); }
  // Refuses a credential that is not one of its own.
  uint8_t index_of(Credential given) const;

  // Returns the node's index in the fabric's tables.
  uint32_t add_node(NicAddress address);
  void remove_node(NicAddress address, uint32_t index);
  // Returns the process's token.
  uint32_t add_process(const ProcessPage& page);
  void remove_process(uint32_t token);
  void note_killed(uint32_t token) { dying_.insert(token); }
  // Whether a process that the daemon has killed has yet to be removed.
  bool has_dying() const { return !dying_.empty(); }

  // No poster enters the region from now on.
  void withdraw(uint32_t node, RegionSlot slot) const { fabric_.region(node, slot).state.store(0); }
  void retire(std::shared_ptr<Region> region, uint32_t node, RegionSlot slot);
  void reap_retired();
  bool is_retiring(uint32_t node, RegionSlot slot) const {
    return retired_.contains(Hazard::name(node, slot));
  }
  bool has_retiring(uint32_t owner_token) const;
  // The hazard names of the regions that posters are inside. It is complete for a withdrawn row only after
  // fence_posters().
  std::set<uint32_t> regions_in_use() const;
  // False if the system is short of memory for the fence.
  bool fence_posters() const;

 private:
  Chip chip_;
  uint32_t credential_set_;
  bool makes_remote_fences_;
  // A region has been withdrawn since the last fence.
  bool needs_remote_fence_ = false;
  UniqueFd memory_;
  Mapping mapping_;
  Fabric fabric_;
  IndexPool nodes_;
  IndexPool process_slots_;
  uint32_t daemon_slot_;
  std::set<uint32_t> dying_;
  uint32_t tenants_ = 0;
  // By process slot, and null for a free one. Each deregistration reads them all.
  std::vector<const ProcessPage*> pages_;
  QueueTable queues_;
  SegmentTable segments_;
  // By hazard name. It comes last, because its regions give their queues and segments back to the tables
  // above.
  std::multimap<uint32_t, std::shared_ptr<Region>> retired_;
};

}  // namespace gnisim::daemon
