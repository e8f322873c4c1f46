#include "nic_sim/state/stripe_lock.hpp"

#include <sched.h>

#include "nic_sim/host/futex.hpp"

namespace gnisim {
namespace {

// An owner makes two system calls, so it is worth a few turns before sleeping.
constexpr int yields_before_sleep = 16;
// A dead owner wakes nobody.
constexpr std::chrono::milliseconds owner_check_period{20};

}  // namespace

[[gnu::noinline]] bool StripeLock::contend(const Fabric& fabric, std::atomic<uint32_t>& stripe,
                                           uint32_t token, bool may_wait) {
  for (int round = 0;; ++round) {
    uint32_t seen = stripe.load();
    if (seen == 0 || !fabric.lives(seen & ~has_sleepers)) {
      if (stripe.compare_exchange_strong(seen, token | (seen & has_sleepers))) return true;
    }
    if (!may_wait) return false;
    if (round < yields_before_sleep) {
      sched_yield();
    } else if (seen != 0 && stripe.compare_exchange_strong(seen, seen | has_sleepers)) {
      futex_wait(stripe, seen | has_sleepers, owner_check_period);
    }
  }
}

}  // namespace gnisim
