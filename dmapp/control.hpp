// The library's own remotely accessed memory. It lies just below the symmetric heap, so at one address on all
// PEs, and costs memory only where it is used.
#pragma once

#include <dmappx.h>

#include <array>
#include <atomic>
#include <cstddef>

#include "attributes.hpp"
#include "ugni/conduit/mailboxes.hpp"

namespace gnisim::dmapp {

inline constexpr size_t pes_max = 4096;
inline constexpr size_t psets_max = 128;
inline constexpr uint32_t radix_max = 16;
inline constexpr size_t reduction_bytes_max = 256;
inline constexpr size_t locks_max = 1023;
inline constexpr size_t proxy_locks_max = size_t{1} << 17;

// Each word that is atomic here is written by peers, through the NIC, after the data that it announces.
struct Control {
  struct PsetName {
    std::atomic<uint64_t> identifier;  // The owner writes this. It is 0 for a free slot.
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

  // One waiter's node in the queue of a lock. Its successor and its predecessor each write one word.
  struct LockWaiter {
    std::atomic<uint64_t> successor;
    std::atomic<uint64_t> granted;
  };

  // A lock in a shared library has a different address on each PE, so its host keeps this proxy for it.
  struct ProxyLock {
    uint64_t key;
    dmapp_lock_desc_t lock;
  };

  // The active-message queue is registered by itself, with a completion queue of its own, so that other
  // traffic does not wake its thread.
  struct alignas(65536) QueueMemory {
    uint64_t tickets;
    uint64_t wake_up;
    alignas(64) std::atomic<uint64_t> consumed;  // The owner writes this, and senders read it.
    alignas(64) std::array<uint64_t, size_t{queue_depth_max} * DMAPP_QUEUE_MAX_NELEMS> slots;
  };

  QueueMemory queue;
  std::array<ProxyLock, proxy_locks_max> proxy_locks;
  std::array<PsetInbox, psets_max> inboxes;
  std::array<LockWaiter, locks_max> lock_waiters;
  std::array<PsetName, psets_max> pset_names;
  alignas(64) std::array<
      std::byte, conduit::Mailboxes::memory_bytes(pes_max, conduit::Mailboxes::Slots::only_short)> mailboxes;
};

}  // namespace gnisim::dmapp
