#include "nic_sim/state/range_lock.hpp"

#include <sched.h>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/futex.hpp"

namespace gnisim {
namespace {

using namespace std::chrono_literals;

// A holder makes two system calls, so it is worth a few turns before others are kept out for our sake.
constexpr int rounds_before_reserving = 16;
// After this many, the holder is most likely stopped.
constexpr int rounds_before_sleeping = 1024;
constexpr Duration lock_nap = 500us;
// Longer than the pause between two tries of a locker.
constexpr Duration reservation_time = 2ms;

constexpr auto relaxed = std::memory_order_relaxed;

int64_t host_ns() { return Duration(Clock::now().time_since_epoch()).count(); }

bool conflicts(const LockedRange& held, const LockRequest& request) {
  const uint8_t mode = held.mode.load();
  if (mode == 0 || ((mode & LockedRange::exclusive) == 0 && !request.is_exclusive)) return false;
  const uint64_t distance = raw(request.start) - held.start.load(relaxed);
  const uint64_t length = held.length.load(relaxed);
  // Two mappings of one page agree only in the offset within it.
  if ((mode & LockedRange::aliased) != 0 && request.scope.is_aliased)
    return distance % nic_page_bytes < length || -distance % nic_page_bytes < request.length;
  return held.owner.load(relaxed) == request.scope.owner && (distance < length || -distance < request.length);
}

void fill_in(LockedRange& entry, const LockRequest& request) {
  entry.owner.store(request.scope.owner, relaxed);
  entry.start.store(raw(request.start), relaxed);
  entry.length.store(request.length, relaxed);
  entry.mode.store((request.is_exclusive ? LockedRange::exclusive : LockedRange::shared) |
                   (request.scope.is_aliased ? LockedRange::aliased : 0));
}

// Null if all are in use.
LockedRange* take_entry(const Locker& locker, NodeSlot& node) {
  for (uint32_t index = 0; index < node.locks.size(); ++index) {
    LockedRange& entry = node.locks[index];
    uint32_t seen = entry.holder.load(relaxed);
    if ((seen != 0 && locker.fabric->lives(seen)) ||
        !entry.holder.compare_exchange_strong(seen, locker.token))
      continue;
    for (uint32_t used = node.locks_used.load();
         used <= index && !node.locks_used.compare_exchange_weak(used, index + 1);) {
    }
    return &entry;
  }
  return nullptr;
}

// A reservation is only about fairness, so a race between two of these does no harm.
void reserve(const Locker& locker, const LockRequest& request) {
  NodeSlot& node = locker.fabric->node(request.scope.node);
  const int64_t now = host_ns();
  if (node.reservation.holder.load() != locker.token && node.reserved_until_ns.load() > now) return;
  node.reservation.holder.store(locker.token);
  fill_in(node.reservation, request);
  node.reserved_until_ns.store(now + reservation_time.count());
}

void cancel_reservation(const Locker& locker, const LockRequest& request) {
  NodeSlot& node = locker.fabric->node(request.scope.node);
  if (node.reserved_until_ns.load(relaxed) != 0 && node.reservation.holder.load() == locker.token &&
      node.reservation.start.load() == raw(request.start))
    node.reserved_until_ns.store(0);
}

bool is_reserved_by_other(const Locker& locker, NodeSlot& node, const LockRequest& request) {
  int64_t until = node.reserved_until_ns.load(relaxed);
  if (until == 0 || node.reservation.holder.load() == locker.token || !conflicts(node.reservation, request))
    return false;
  const auto left = Duration(static_cast<uint64_t>(until) - static_cast<uint64_t>(host_ns()));
  if (left > Duration{} && left <= reservation_time) return true;
  node.reserved_until_ns.compare_exchange_strong(until, 0);
  return false;
}

}  // namespace

bool RangeLocks::is_blocked(const Locker& locker, const LockRequest& request) const {
  const NodeSlot& node = locker.fabric->node(request.scope.node);
  const size_t used = std::min<size_t>(node.locks_used.load(), node.locks.size());
  for (const LockedRange& entry : std::span(node.locks).first(used)) {
    if (&entry == held_[0] || &entry == held_[1] || !conflicts(entry, request)) continue;
    // The daemon has one thread, so what it holds besides is for the same transaction.
    const uint32_t holder = entry.holder.load();
    if ((locker.may_wait || holder != locker.token) && holder != 0 && locker.fabric->lives(holder))
      return true;
  }
  return false;
}

const LockRequest* RangeLocks::try_all(const Locker& locker, const Requests& requests, bool has_waited) {
  // Those who wait look first, so that they do not stand in each other's way.
  for (const LockRequest& request : requests) {
    if (request.length != 0 &&
        (is_reserved_by_other(locker, locker.fabric->node(request.scope.node), request) ||
         (has_waited && is_blocked(locker, request))))
      return &request;
  }
  for (size_t end = 0; end < requests.size(); ++end) {
    const LockRequest& request = requests[end];
    if (request.length == 0) continue;
    held_[end] = take_entry(locker, locker.fabric->node(request.scope.node));
    if (held_[end] != nullptr) fill_in(*held_[end], request);
    if (held_[end] == nullptr || is_blocked(locker, request)) {
      release();
      return &request;
    }
  }
  return nullptr;
}

[[gnu::flatten]] bool RangeLocks::acquire(const Locker& locker, const Requests& requests) {
  for (int round = 0;; round = std::min(round + 1, rounds_before_sleeping)) {
    const LockRequest* waiting = try_all(locker, requests, round != 0);
    // One reservation at a time, or two lockers could each keep the other out.
    for (const LockRequest& request : requests) {
      if (request.length != 0 && &request != waiting) cancel_reservation(locker, request);
    }
    if (waiting == nullptr) return true;
    if (!locker.may_wait || round >= rounds_before_reserving) reserve(locker, *waiting);
    if (!locker.may_wait) return false;
    if (round < rounds_before_sleeping) {
      sched_yield();
    } else {
      // Not nanosleep, which is a cancellation point.
      futex_wait(std::atomic<uint32_t>(), 0, lock_nap);
    }
  }
}

}  // namespace gnisim
