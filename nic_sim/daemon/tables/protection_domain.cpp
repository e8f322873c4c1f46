#include "nic_sim/daemon/tables/protection_domain.hpp"

#include <algorithm>

#include "nic_sim/host/remote_fence.hpp"

namespace gnisim::daemon {
namespace {

FabricShape shape_for(uint32_t nodes, uint32_t pes) {
  constexpr uint64_t arena_per_pe = uint64_t{16} << 20;
  constexpr uint64_t arena_base = uint64_t{256} << 20;
  // There are more slots than PEs, since a PE's children may attach too.
  return {nodes, std::min(processes_max, 256 + 4 * pes), arena_base + pes * arena_per_pe};
}

}  // namespace

ProtectionDomain::ProtectionDomain(Chip chip, uint32_t credential_set, uint32_t nodes, uint32_t pes)
    : chip_(chip),
      credential_set_(credential_set),
      makes_remote_fences_(make_remote_fence()),
      memory_(create_shared_memory("gnisim-fabric", shape_for(nodes, pes).bytes())),
      mapping_(fd(), shape_for(nodes, pes).bytes()),
      fabric_(mapping_.data(), shape_for(nodes, pes)),
      nodes_(nodes, "nodes of this protection domain"),
      process_slots_(fabric_.shape().processes, "process slots of this job"),
      daemon_slot_(process_slots_.take()),
      queues_(fabric_, fd()),
      segments_(fabric_) {
  fabric_.process(daemon_slot_).token = locker().token;
  fabric_.header().guard.set();
}

uint8_t ProtectionDomain::index_of(Credential given) const {
  constexpr uint8_t any_ptag = 255;
  const bool lets_us_choose = given.ptag == any_ptag && chip_ == Chip::aries;
  for (uint8_t index = 0; index < credentials_per_job; ++index) {
    if (given.cookie == credential(index).cookie && (given.ptag == credential(index).ptag || lets_us_choose))
      return index;
  }
  refuse(Code::no_permission,
         "ptag {} with cookie {} is not this job's; take {} with {}, or {} with {}, from PMI_GNI_PTAG and "
         "PMI_GNI_COOKIE",
         given.ptag, given.cookie, credential(0).ptag, credential(0).cookie, credential(1).ptag,
         credential(1).cookie);
}

uint32_t ProtectionDomain::add_node(NicAddress address) {
  const uint32_t index = nodes_.take();
  fabric_.header().node_numbers.at(raw(address)) = static_cast<uint16_t>(index + 1);
  return index;
}

void ProtectionDomain::remove_node(NicAddress address, uint32_t index) {
  // A new job may have the address already, and then keeps it.
  auto number = static_cast<uint16_t>(index + 1);
  fabric_.header().node_numbers.at(raw(address)).compare_exchange_strong(number, 0);
  nodes_.give_back(index);
}

uint32_t ProtectionDomain::add_process(const ProcessPage& page) {
  const uint32_t slot = process_slots_.take();
  if (slot >= pages_.size()) pages_.resize(slot + 1);
  pages_[slot] = &page;
  const uint32_t token = make_token(slot, ++tenants_);
  fabric_.process(slot).token = token;
  return token;
}

void ProtectionDomain::remove_process(uint32_t token) {
  const uint32_t slot = slot_of_token(token);
  fabric_.process(slot).token = 0;
  pages_.at(slot) = nullptr;
  dying_.erase(token);
  process_slots_.give_back(slot);
  reap_retired();
}

void ProtectionDomain::retire(std::shared_ptr<Region> region, uint32_t node, RegionSlot slot) {
  retired_.emplace(Hazard::name(node, slot), std::move(region));
  needs_remote_fence_ = makes_remote_fences_;
}

bool ProtectionDomain::fence_posters() const { return !makes_remote_fences_ || make_remote_fence(); }

void ProtectionDomain::reap_retired() {
  // If the fence fails, the regions wait for the next call.
  if (retired_.empty() || (needs_remote_fence_ && !fence_posters())) return;
  needs_remote_fence_ = false;
  const std::set<uint32_t> in_use = regions_in_use();
  std::erase_if(retired_, [&](const auto& retired) { return !in_use.contains(retired.first); });
}

std::set<uint32_t> ProtectionDomain::regions_in_use() const {
  std::set<uint32_t> in_use;
  for (const ProcessPage* page : pages_) {
    if (page == nullptr) continue;
    for (size_t index = 0; index < std::min<size_t>(page->hazards_used.load(), hazard_slots); ++index) {
      const uint64_t names = page->hazards[index].regions.load();
      if (names != 0) in_use.insert({static_cast<uint32_t>(names), static_cast<uint32_t>(names >> 32)});
    }
  }
  return in_use;
}

bool ProtectionDomain::has_retiring(uint32_t owner_token) const {
  return std::any_of(retired_.begin(), retired_.end(),
                     [=](const auto& retired) { return retired.second->owner->token == owner_token; });
}

}  // namespace gnisim::daemon
