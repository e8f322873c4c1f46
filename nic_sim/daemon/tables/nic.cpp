#include "nic_sim/daemon/tables/nic.hpp"

#include <algorithm>

namespace gnisim::daemon {

Nic::Nic(std::shared_ptr<ProtectionDomain> domain, NicAddress address, Pe first_pe, const Amounts& limits,
         bool is_here)
    : domain_(std::move(domain)),
      address_(address),
      index_(domain_->add_node(address)),
      first_pe_(first_pe),
      is_here_(is_here),
      resources_(address, limits) {}

Nic::~Nic() { domain_->remove_node(address_, index_); }

Region* Nic::region(RegionSlot slot) const {
  const auto found = regions_.find(slot);
  return found == regions_.end() ? nullptr : found->second.get();
}

RegionSlot Nic::free_slot() {
  // Slots are taken in turn, so that a stale handle finds nothing for as long as possible.
  for (uint32_t tries = 1; tries < regions_per_block; ++tries) {
    last_slot_ = last_slot_ % (regions_per_block - 1) + 1;
    if (is_free(static_cast<RegionSlot>(last_slot_))) return static_cast<RegionSlot>(last_slot_);
  }
  refuse(Code::no_resource, "the memory-handle table of node {} is full", raw(address_));
}

RegionSlot Nic::free_virtual_slot(uint8_t credential, std::optional<uint32_t> index) const {
  const uint32_t entries = virtual_block(credential);
  if (entries == 0)
    refuse(Code::invalid_param, "there is no block of virtual handles; call GNI_SetMddResources first");
  if (index) {
    if (*index >= entries)
      refuse(Code::invalid_param, "virtual handle {} lies outside the block of {}", *index, entries);
    if (!is_free(virtual_slot(credential, *index)))
      refuse(Code::no_resource, "virtual handle {} is in use", *index);
    return virtual_slot(credential, *index);
  }
  for (uint32_t candidate = 0; candidate < entries; ++candidate) {
    if (is_free(virtual_slot(credential, candidate))) return virtual_slot(credential, candidate);
  }
  refuse(Code::no_resource, "all {} virtual handles are in use", entries);
}

void Nic::add(RegionSlot slot, std::shared_ptr<Region> region) {
  regions_[slot] = std::move(region);
  former_regions_.erase(slot);
  publish(slot);
}

void Nic::publish(RegionSlot slot) {
  const Region& region = *regions_.at(slot);
  if (!region.is_for_posters()) return;
  const PageRun& pages = region.page_runs.begin()->second;
  RegionEntry& entry = domain_->fabric().region(index_, slot);
  entry.credential = region.credential;
  entry.owner = static_cast<uint16_t>(slot_of_token(region.owner->token));
  entry.pid = region.owner->pid;
  entry.length = region.length;
  entry.queue = region.queue ? region.queue->place() : QueuePlace{};
  entry.address = pages.address;
  entry.segment = pages.segment ? pages.segment->id() : SegmentId{};
  entry.segment_offset = pages.segment_offset;
  resume(slot);
}

bool Nic::pause(RegionSlot slot) {
  if (!regions_.at(slot)->is_for_posters()) return false;
  domain_->fabric().region(index_, slot).state.store(RegionEntry::paused);
  return true;
}

void Nic::resume(RegionSlot slot) {
  const Region& region = *regions_.at(slot);
  if (!region.is_for_posters()) return;
  domain_->fabric()
      .region(index_, slot)
      .state.store(RegionEntry::usable | (region.read_only ? RegionEntry::read_only : 0) |
                   (region.is_aliased ? RegionEntry::aliased : 0));
}

void Nic::withdraw(RegionSlot slot) {
  domain_->withdraw(index_, slot);
  const auto& region = regions_.at(slot);
  region->descriptor = {};
  region->bytes = {};
  domain_->retire(region, index_, slot);
}

const FormerRegion* Nic::former_region(RegionSlot slot) const {
  const auto found = former_regions_.find(slot);
  return found == former_regions_.end() ? nullptr : &found->second;
}

void Nic::remove(RegionSlot slot, const SharedSite& site) {
  if (const Region& region = *regions_.at(slot); site)
    former_regions_[slot] = {region.owner->pe, region.base, site};
  withdraw(slot);
  regions_.erase(slot);
}

void Nic::cut_regions(const AddressSpace& owner, const std::function<bool(PageRuns&)>& cut) {
  for (const auto& [slot, region] : regions_) {
    if (region->owner.get() != &owner || region->is_unpinned || !cut(region->page_runs)) continue;
    domain_->withdraw(index_, slot);
    region->daemon_only = true;
  }
}

void Nic::set_virtual_block(uint8_t credential, uint32_t entries) {
  if (entries == 0 || entries > regions_per_block)
    refuse(Code::invalid_param, "a block holds 1 to {} virtual handles, not {}", regions_per_block, entries);
  const auto first = regions_.lower_bound(virtual_slot(credential, 0));
  if (entries != virtual_block(credential) && first != regions_.end() &&
      first->second->credential == credential) {
    refuse(Code::invalid_state, "the node's block of {} virtual handles is in use, so it cannot become {}",
           virtual_block(credential), entries);
  }
  virtual_blocks_.at(credential) = entries;
}

void Nic::add_instance(uint8_t credential, uint32_t id, Pe holder) {
  if (const auto [known, is_new] = instances_.at(credential).emplace(id, holder); !is_new) {
    refuse(Code::invalid_state,
           "instance id {} is already attached to node {} with this ptag, by PE {}; give each domain its own",
           id, raw(address_), raw(known->second));
  }
}

void Nic::remove_instance(uint8_t credential, uint32_t id) {
  instances_.at(credential).erase(id);
  if (instances_.at(credential).empty()) virtual_blocks_.at(credential) = 0;
}

Pe Nic::pe_with_instance(uint32_t id) const {
  for (const auto& instances : instances_) {
    if (const auto found = instances.find(id); found != instances.end()) return found->second;
  }
  return first_pe_;
}

Pe Nic::pe_with_region(RegionSlot slot) const {
  if (const Region* own = region(slot)) return own->owner->pe;
  const auto found = region_holders_.find(slot);
  return found != region_holders_.end() ? found->second : first_pe_;
}

}  // namespace gnisim::daemon
