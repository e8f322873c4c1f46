#include "nic_sim/state/stripe_lock.hpp"

#include <sched.h>

#include "nic_sim/host/futex.hpp"

namespace gnisim {
namespace {

constexpr uint32_t has_sleepers = 1U << 31;
// An owner makes two system calls, so it is worth a few turns before sleeping.
constexpr int yields_before_sleep = 16;
// A dead owner wakes nobody.
constexpr std::chrono::milliseconds owner_check_period{20};

}  // namespace

bool StripeLock::acquire(const Locker& locker, Address word) {
  // Only bits within the page count, so two mappings of one page share their stripes.
  auto& stripe = locker.fabric->node(locker.node).stripes[raw(word) / 8 % lock_stripes];
  for (int round = 0;; ++round) {
    uint32_t seen = stripe.load();
    if (seen == 0 || !locker.fabric->lives(seen & ~has_sleepers)) {
      if (stripe.compare_exchange_strong(seen, locker.token | (seen & has_sleepers))) break;
    }
    if (!locker.may_wait) return false;
    if (round < yields_before_sleep) {
      sched_yield();
    } else if (seen != 0 && stripe.compare_exchange_strong(seen, seen | has_sleepers)) {
      futex_wait(stripe, seen | has_sleepers, owner_check_period);
    }
  }
  stripe_ = &stripe;
  return true;
}

StripeLock::~StripeLock() {
  if (stripe_ != nullptr && (stripe_->exchange(0) & has_sleepers) != 0) futex_wake_all(*stripe_);
}

}  // namespace gnisim
