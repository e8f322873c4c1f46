// The lock that makes a word of private memory atomic. It holds its owner's token, so whoever finds a dead
// owner takes it over.
#pragma once

#include "nic_sim/host/futex.hpp"
#include "nic_sim/state/fabric.hpp"

namespace gnisim {

// Who wants to lock words on which NIC.
struct Locker {
  const Fabric* fabric = nullptr;
  uint32_t node = 0;
  uint32_t token = 0;
  bool may_wait = false;  // The daemon must not: the owner may be stopped.
};

class StripeLock {
 public:
  StripeLock() = default;
  StripeLock(const StripeLock&) = delete;
  StripeLock& operator=(const StripeLock&) = delete;
  ~StripeLock() {
    if (stripe_ != nullptr && (stripe_->exchange(0) & has_sleepers) != 0) futex_wake_all(*stripe_);
  }

  // False if the stripe is taken and the locker may not wait.
  bool acquire(const Locker& locker, Address word) {
    // Only bits within the page count, so two mappings of one page share their stripes.
    auto& stripe = locker.fabric->node(locker.node).stripes[raw(word) / 8 % lock_stripes];
    if (uint32_t free = 0; !stripe.compare_exchange_strong(free, locker.token) &&
                           !contend(*locker.fabric, stripe, locker.token, locker.may_wait))
      return false;
    stripe_ = &stripe;
    return true;
  }

 private:
  static constexpr uint32_t has_sleepers = 1U << 31;

  static bool contend(const Fabric& fabric, std::atomic<uint32_t>& stripe, uint32_t token, bool may_wait);

  std::atomic<uint32_t>* stripe_ = nullptr;
};

}  // namespace gnisim
