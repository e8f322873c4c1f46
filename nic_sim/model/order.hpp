// The one rule of order between two transfers of a process.
//
// relation() is the rule. The daemon's scheduler and the checker ask it about pairs. A posting thread knows
// only how many of its transfers the daemon still has, counted in a few lanes, so it asks may_follow(), which
// never says no where relation() would find an order. A post that follows others of its stream says so
// itself, and always goes to the daemon.
#pragma once

#include "nic_sim/model/transaction.hpp"

namespace gnisim {

// A transfer that is not free also completes after the earlier one.
enum class Relation : uint8_t {
  free,
  // It reaches its target after the earlier one. One path that keeps order is enough for that.
  lands_after,
  // It leaves only when the earlier one has its response, wherever that one went.
  follows_response,
};

// What the rule must know of a transfer.
struct Ordering {
  const Transaction* transaction = nullptr;
  // The transaction's own, or none where the program's interface promises less than the chip does.
  Order order = Order::none;
  // A runtime has picked the engine unasked, so it owes the program this order across both engines.
  bool crosses_engines = false;
  // Later transfers may overtake it in spite of its order, though it overtakes none.
  bool may_be_passed = false;
  // How many fences its process has posted before it.
  uint64_t fences_before = 0;
  Operation operation;
  // It follows the other posts of its operation.
  bool is_signal = false;

  constexpr bool may_follow_in_stream() const {
    return operation.stream != 0 && (operation.after != 0 || is_signal);
  }
  constexpr bool follows_in_stream(const Operation& earlier) const {
    return may_follow_in_stream() && earlier.stream == operation.stream &&
           (earlier.id <= operation.after || (is_signal && earlier.id == operation.id));
  }
};

// Pieces and flags lie outside a transaction's one range, so they are taken to overlap anything in the
// region.
constexpr bool may_overlap_at_target(const Transaction& first, const Transaction& second) {
  if (first.remote_region != second.remote_region) return false;
  if (first.pieces != 0 || second.pieces != 0 || ((first.flags | second.flags) & Transaction::sync_flag) != 0)
    return true;
  return first.remote_offset < second.remote_offset + second.length &&
         second.remote_offset < first.remote_offset + first.length;
}

constexpr Relation relation(const Ordering& later, const Ordering& earlier) {
  const Transaction& second = *later.transaction;
  const Transaction& first = *earlier.transaction;
  const bool has_fence_between =
      second.has(Transaction::fence) || later.fences_before > earlier.fences_before;
  if (first.unit == Unit::bte && second.unit == Unit::bte && has_fence_between)
    return Relation::follows_response;
  if (later.follows_in_stream(earlier.operation)) return Relation::follows_response;

  const bool share_engine = first.unit == second.unit || (later.crosses_engines && earlier.crosses_engines);
  if (later.order == Order::none || earlier.order == Order::none || earlier.may_be_passed || !share_engine ||
      first.target != second.target)
    return Relation::free;
  bool share_path = (later.order == Order::strict && earlier.order == Order::strict) ||
                    may_overlap_at_target(first, second);
  if (later.order == Order::per_mailbox || earlier.order == Order::per_mailbox)
    share_path = later.order == earlier.order && first.remote_region == second.remote_region &&
                 first.command == second.command;
  return share_path ? Relation::lands_after : Relation::free;
}

// Ordered transfers to one NIC share a lane, and all fences share another.
inline constexpr size_t fence_lane = 64;
constexpr size_t lane_to(NicAddress target) { return raw(target) % fence_lane; }

// Visits the lanes that a transfer keeps busy until it completes.
template <class Visit>
constexpr void for_each_lane(const Transaction& transaction, Visit visit) {
  if (transaction.order != Order::none) visit(lane_to(transaction.target));
  if (transaction.has(Transaction::fence)) visit(fence_lane);
}

// False if the transfer is free of all earlier ones, given which lanes those keep busy.
template <class IsBusy>
[[gnu::always_inline]] constexpr bool may_follow(const Transaction& later, IsBusy is_busy) {
  if (later.unit == Unit::bte && (later.has(Transaction::fence) || is_busy(fence_lane))) return true;
  return later.order != Order::none && is_busy(lane_to(later.target));
}

}  // namespace gnisim
