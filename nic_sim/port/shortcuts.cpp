#include "nic_sim/port/shortcuts.hpp"

#include <new>

namespace gnisim::port {

void Port::learn_shortcut(NicAddress target, uint8_t credential, MemoryHandle handle) {
  Hazard* hazard = this_thread.hazard;
  if (!is_fenced_by_daemon_ || hazard == nullptr) return;
  if (this_thread.shortcuts == nullptr) this_thread.shortcuts = new (std::nothrow) Shortcuts;
  // First, so that a withdrawal which the rest has not seen makes the shortcut void.
  const uint64_t withdrawals = fabric_.header().withdrawals.load();
  const uint32_t node = node_index_of(target);
  if (node >= fabric_.shape().nodes || this_thread.shortcuts == nullptr) return;

  const RegionSlot slot = handle.slot(credential);
  hazard->regions.store(Hazard::name(node, slot));
  const RegionEntry& entry = fabric_.region(node, slot);
  if (entry.state.load() == RegionEntry::usable && entry.credential == credential &&
      entry.segment.serial != 0) {
    const uint64_t length = std::min(entry.length, handle.length());
    if (std::byte* base = mappings_.find(entry.segment); base != nullptr && length >= sizeof(uint64_t)) {
      this_thread.shortcuts->to(target) = {{target, credential, handle},  withdrawals,
                                           length - sizeof(uint64_t) + 1, handle.base(),
                                           base + entry.segment_offset,   Hazard::name(node, slot)};
    }
  }
  hazard->regions.store(0, std::memory_order_release);
}

}  // namespace gnisim::port
