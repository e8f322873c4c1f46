// One node's NIC: its resources, and the authoritative copy of its memory-handle table.
#pragma once

#include <functional>

#include "nic_sim/daemon/region.hpp"
#include "nic_sim/protocol/host_messages.hpp"

namespace gnisim::daemon {

// What --check remembers of a region that the program has deregistered.
struct FormerRegion {
  Pe owner{};
  Address base{};
  SharedSite site;
};

class Nic {
 public:
  Nic(Partition& partition, NicAddress address, Pe first_pe, const Amounts& limits,
      std::optional<HostId> far_host);
  Nic(const Nic&) = delete;
  ~Nic();

  Partition& partition() const { return partition_; }
  NicAddress address() const { return address_; }
  uint32_t index() const { return index_; }
  Pe first_pe() const { return first_pe_; }
  // Set if the node is on another host. Then little more is known of it here.
  std::optional<HostId> far_host() const { return far_host_; }
  const Amounts& limits() const { return limits_; }
  const Amounts& used() const { return used_; }

  // Null if there is none.
  Region* region(RegionSlot slot) const;
  const std::map<RegionSlot, std::shared_ptr<Region>>& regions() const { return regions_; }

  RegionSlot free_slot();
  RegionSlot free_virtual_slot(uint8_t credential, std::optional<uint32_t> index) const;
  void add(RegionSlot slot, std::shared_ptr<Region> region);
  // Lets posters use the region by themselves, if it is of a kind that they can follow.
  void publish(RegionSlot slot);
  // Takes it from the posters, though some may still be inside.
  void withdraw(RegionSlot slot);
  void remove(RegionSlot slot, const SharedSite& site);
  // Null if there is none.
  const FormerRegion* former_region(RegionSlot slot) const;
  // Posters keep out of the region until it is resumed. False if they do so anyway.
  bool pause(RegionSlot slot);
  void resume(RegionSlot slot);
  // Lets `cut` take pages out of each region of the owner. It says whether it has.
  void cut_regions(const Process& owner, const std::function<bool(PageRuns&)>& cut);

  uint32_t virtual_block(uint8_t credential) const { return virtual_blocks_.at(credential); }
  void set_virtual_block(uint8_t credential, uint32_t entries);

  // Claims an instance id, which is unique per NIC and credential.
  void add_instance(uint8_t credential, uint32_t id, Pe holder);
  void remove_instance(uint8_t credential, uint32_t id);

  // The PE that has it, or else the node's first.
  Pe pe_with_instance(uint32_t id) const;
  Pe pe_with_region(RegionSlot slot) const;
  void note_far_holder(const protocol::NoteHolder& note);

  // Returns the serial number of a new error event.
  uint32_t count_error() { return ++errors_; }

  // One FMA descriptor serves all domains that share.
  std::shared_ptr<Lease> lease_fma(Pe holder, bool shared);

 private:
  friend Lease;

  bool is_free(RegionSlot slot) const {
    return !regions_.contains(slot) && !partition_.is_retiring(index_, slot);
  }

  Partition& partition_;
  NicAddress address_;
  uint32_t index_;
  Pe first_pe_;
  std::optional<HostId> far_host_;
  std::map<RegionSlot, Pe> far_holders_;
  Amounts limits_;
  Amounts used_{};
  std::map<Pe, Amounts> held_;
  std::weak_ptr<Lease> shared_fma_;
  std::array<std::map<uint32_t, Pe>, credentials_per_job> instances_;
  uint32_t errors_ = 0;
  std::array<uint32_t, credentials_per_job> virtual_blocks_{};
  std::map<RegionSlot, std::shared_ptr<Region>> regions_;
  std::map<RegionSlot, FormerRegion> former_regions_;
  uint32_t last_slot_ = 0;
};

}  // namespace gnisim::daemon
