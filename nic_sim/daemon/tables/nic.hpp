// One node's NIC: its resources, its instances, and the authoritative copy of its memory-handle table.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "nic_sim/daemon/tables/protection_domain.hpp"

namespace gnisim::daemon {

// What a row of the table last held, so that a stale handle can be traced to the call that ended it.
struct FormerRegion {
  Pe owner{};
  Address base{};
  SharedSite site;
};

class Nic {
 public:
  // A node that is not `here` runs under another daemon. Its tables stay empty but for who holds what.
  Nic(std::shared_ptr<ProtectionDomain> domain, NicAddress address, Pe first_pe, const Amounts& limits,
      bool is_here = true);
  Nic(const Nic&) = delete;
  ~Nic();

  ProtectionDomain& protection_domain() const { return *domain_; }
  NicAddress address() const { return address_; }
  uint32_t index() const { return index_; }
  Pe first_pe() const { return first_pe_; }
  bool is_here() const { return is_here_; }
  // Nothing reaches a node that is cut off.
  bool is_cut_off() const { return is_cut_off_; }
  void cut_off() { is_cut_off_ = true; }
  NicResources& resources() { return resources_; }
  const NicResources& resources() const { return resources_; }
  // Returns the serial number of a new error event.
  uint32_t count_error() { return ++errors_; }

  // Both give null if there is none.
  Region* region(RegionSlot slot) const;
  const FormerRegion* former_region(RegionSlot slot) const;
  const std::map<RegionSlot, std::shared_ptr<Region>>& regions() const { return regions_; }
  RegionSlot free_slot();
  RegionSlot free_virtual_slot(uint8_t credential, std::optional<uint32_t> index) const;
  void add(RegionSlot slot, std::shared_ptr<Region> region);
  // Lets posters use the region by themselves, if it is of a kind that they can follow.
  void publish(RegionSlot slot);
  // Takes the region from the posters, though some may still be inside.
  void withdraw(RegionSlot slot);
  void remove(RegionSlot slot, const SharedSite& site);
  // Posters keep out of the region until it is resumed. False if they do so anyway.
  bool pause(RegionSlot slot);
  void resume(RegionSlot slot);
  // Lets `cut` take pages out of each region of the owner. It returns whether it has taken any.
  void cut_regions(const AddressSpace& owner, const std::function<bool(PageRuns&)>& cut);
  uint32_t virtual_block(uint8_t credential) const { return virtual_blocks_.at(credential); }
  void set_virtual_block(uint8_t credential, uint32_t entries);

  // Claims an instance id, which is unique per NIC and credential.
  void add_instance(uint8_t credential, uint32_t id, Pe holder);
  void remove_instance(uint8_t credential, uint32_t id);
  // Both give the node's first PE if the holder is not known.
  Pe pe_with_instance(uint32_t id) const;
  Pe pe_with_region(RegionSlot slot) const;
  // For a node that is not here.
  void note_holder(RegionSlot slot, Pe holder) { region_holders_[slot] = holder; }
  void note_holder(uint32_t instance, Pe holder) { instances_[0][instance] = holder; }

 private:
  bool is_free(RegionSlot slot) const {
    return !regions_.contains(slot) && !domain_->is_retiring(index_, slot);
  }

  std::shared_ptr<ProtectionDomain> domain_;
  NicAddress address_;
  uint32_t index_;
  Pe first_pe_;
  bool is_here_;
  bool is_cut_off_ = false;
  NicResources resources_;
  uint32_t errors_ = 0;
  std::array<std::map<uint32_t, Pe>, credentials_per_job> instances_;
  std::array<uint32_t, credentials_per_job> virtual_blocks_{};
  std::map<RegionSlot, std::shared_ptr<Region>> regions_;
  std::map<RegionSlot, FormerRegion> former_regions_;
  std::map<RegionSlot, Pe> region_holders_;
  uint32_t last_slot_ = 0;
};

}  // namespace gnisim::daemon
