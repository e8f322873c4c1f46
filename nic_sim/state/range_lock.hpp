// The locks that make a word of private memory atomic. The kernel only copies, so an AMO there is a read and
// a write, and nothing else may touch the word in between.
//
// Each NIC has a table of locked ranges. A locker writes its range into the table and then reads all others;
// if one conflicts, it takes its own back. So copies never wait for each other, and a stopped process holds
// up only the bytes that it was moving. An entry names its holder, and counts for nothing once that has died.
#pragma once

#include <utility>

#include "nic_sim/state/fabric.hpp"

namespace gnisim {

struct Locker {
  const Fabric* fabric = nullptr;
  uint32_t token = 0;
  // The daemon must not wait, because a holder may be stopped.
  bool may_wait = false;
};

// Whose memory some bytes are.
struct LockScope {
  uint32_t node = 0;
  // The index of a ProcessSlot.
  uint16_t owner = 0;
  // A shared mapping, whose pages may also appear at other addresses of this node.
  bool is_aliased = false;
};

struct LockRequest {
  LockScope scope;
  Address start{};
  // 0 asks for nothing.
  uint64_t length = 0;
  bool is_exclusive = false;
};

// For the two ends of one transaction. It takes both or neither, so two lockers cannot deadlock.
class RangeLocks {
 public:
  using Requests = std::array<LockRequest, 2>;

  RangeLocks() = default;
  RangeLocks(const RangeLocks&) = delete;
  RangeLocks& operator=(const RangeLocks&) = delete;
  [[gnu::always_inline]] ~RangeLocks() { release(); }

  // False if a range is taken and the locker may not wait. It then has the next turn for a while.
  bool acquire(const Locker& locker, const Requests& requests);

  [[gnu::always_inline]] void release() {
    give_back(held_[0]);
    give_back(held_[1]);
  }

 private:
  [[gnu::always_inline]] static void give_back(LockedRange*& held) {
    if (held == nullptr) return;
    held->mode.store(0, std::memory_order_release);
    std::exchange(held, nullptr)->holder.store(0, std::memory_order_release);
  }

  // Null on success; else the request that has to wait.
  const LockRequest* try_all(const Locker& locker, const Requests& requests, bool has_waited);
  bool is_blocked(const Locker& locker, const LockRequest& request) const;

  std::array<LockedRange*, 2> held_{};
};

}  // namespace gnisim
