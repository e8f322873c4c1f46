// A thread's cache of address translations, for streams of one-word puts. Like the NIC's own, it holds what
// all the checks have found, and is void once any region has been withdrawn.
#pragma once

#include "nic_sim/engine/mover.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {

struct Shortcut {
  struct Key {
    Key() = default;
    Key(NicAddress target, uint8_t credential, MemoryHandle its_handle)
        : route(uint64_t{credential} << 32 | raw(target)), handle{its_handle.first(), its_handle.second()} {}
    bool operator==(const Key& other) const {
      return route == other.route && handle[0] == other.handle[0] && handle[1] == other.handle[1];
    }

    uint64_t route = 0;
    std::array<uint64_t, 2> handle{};
  };

  Key key;
  uint64_t withdrawals = 0;
  // A word may start at so many bytes from `start`, which this process has at `mapped`.
  uint64_t reach = 0;
  Address start{};
  std::byte* mapped = nullptr;
  uint64_t hazard_name = 0;
};

struct Shortcuts {
  Shortcut& to(NicAddress target) { return by_target[raw(target) % by_target.size()]; }

  std::array<Shortcut, 64> by_target;
};

[[gnu::always_inline]] inline bool Port::put_by_shortcut(NicAddress target, uint8_t credential,
                                                         MemoryHandle handle, Address address,
                                                         Address source) const {
  if (this_thread.shortcuts == nullptr || this != if_open()) return false;
  const Shortcut& shortcut = this_thread.shortcuts->to(target);
  if (shortcut.key != Shortcut::Key(target, credential, handle)) return false;
  const uint64_t offset = address - shortcut.start;
  if (offset >= shortcut.reach) return false;
  std::byte* word = shortcut.mapped + offset;
  if (raw(address_of(word)) % sizeof(uint64_t) != 0 ||
      page_->armed_traffic.load(std::memory_order_acquire) != 0 || page_->is_in_flight(lane_to(target)))
    return false;

  Hazard& hazard = *this_thread.hazard;
  hazard.regions.store(shortcut.hazard_name, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const bool is_valid = fabric_.header().withdrawals.load() == shortcut.withdrawals;
  if (is_valid) [[likely]]
    engine::move_word<uint64_t>(true, pointer_to(source), word);
  hazard.regions.store(0, std::memory_order_release);
  return is_valid;
}

}  // namespace gnisim::port
