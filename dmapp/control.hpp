// The library's own remotely accessed memory. It lies just below the symmetric heap, so at one address on all
// PEs, and costs memory only where it is used.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "attributes.hpp"

namespace gnisim::dmapp {

inline constexpr size_t psets_max = 128;
inline constexpr uint32_t radix_max = 16;
inline constexpr size_t reduction_bytes_max = 256;
inline constexpr size_t locks_max = 1023;
inline constexpr size_t stand_in_locks = size_t{1} << 17;

// Each word that is atomic here is written by peers, through the NIC, after the data that it announces.
struct Control {
  struct PsetName {
    std::atomic<uint64_t> identifier;  // The owner writes this one. 0 for none.
    uint64_t radix;
  };

  struct PsetMessage {
    std::atomic<uint64_t> stamp;
    alignas(16) std::array<std::byte, reduction_bytes_max> values;
  };

  struct PsetInbox {
    PsetMessage from_parent;
    std::array<PsetMessage, radix_max> from_children;
  };

  // A place in a lock's line.
  struct LockWaiter {
    std::atomic<uint64_t> successor;
    std::atomic<uint64_t> granted;
  };

  // Stands in for a lock that lies in a shared library, whose address differs from PE to PE.
  struct StandIn {
    uint64_t key;
    dmapp_lock_desc_t lock;
  };

  // Registered by itself, with a completion queue of its own, so that its thread can sleep undisturbed.
  struct alignas(65536) Queue {
    uint64_t tickets;
    uint64_t wake_up;
    alignas(64) std::atomic<uint64_t> consumed;  // The owner writes this one.
    alignas(64) std::array<uint64_t, size_t{queue_depth_max} * DMAPP_QUEUE_MAX_NELEMS> slots;
  };

  Queue queue;
  std::array<StandIn, stand_in_locks> stand_ins;
  std::array<PsetInbox, psets_max> inboxes;
  std::array<LockWaiter, locks_max> lock_waiters;
  std::array<PsetName, psets_max> pset_names;
};

}  // namespace gnisim::dmapp
