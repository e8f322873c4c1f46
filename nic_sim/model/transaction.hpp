// One unit of work for the NIC.
#pragma once

#include <array>
#include <string_view>

#include "nic_sim/model/amo.hpp"
#include "nic_sim/model/chip.hpp"
#include "nic_sim/model/mailbox.hpp"
#include "nic_sim/model/memory_handle.hpp"

namespace gnisim {

enum class Action : uint8_t { put, get, amo, cq_write, reduce };
constexpr Action last_of(Action /*any*/) { return Action::reduce; }
enum class Unit : uint8_t { fma, bte };
constexpr Unit last_of(Unit /*any*/) { return Unit::bte; }

enum class Order : uint8_t {
  none,
  per_address,  // Hashed routing.
  strict,       // One path.
  per_mailbox,  // Short messages of one connection.
};
constexpr Order last_of(Order /*any*/) { return Order::per_mailbox; }

// The order that a dlvr_mode promises. Open MPI asks for strict order with NO_ADAPT alone.
constexpr Order order_of(uint16_t delivery_mode) {
  constexpr uint16_t no_adapt = 0x1;
  constexpr uint16_t hashed = 0x8 | 0x10;
  if ((delivery_mode & no_adapt) != 0) return Order::strict;
  return (delivery_mode & hashed) != 0 ? Order::per_address : Order::none;
}

// What fault rules tell apart.
enum class Traffic : uint8_t { put, get, amo, smsg, datagram, cq_write, ce, internal, msgq, dqueue };
constexpr Traffic last_of(Traffic /*any*/) { return Traffic::dqueue; }
inline constexpr std::array<std::string_view, 10> traffic_names = {
    "put", "get", "amo", "smsg", "datagram", "cqwrite", "ce", "internal", "msgq", "dqueue"};

// A set of Traffic.
using TrafficMask = uint32_t;
constexpr TrafficMask mask_of(Traffic traffic) { return 1U << raw(traffic); }
inline constexpr TrafficMask all_traffic = (1U << traffic_names.size()) - 1;

inline constexpr uint32_t pieces_max = 2048;
inline constexpr uint32_t piece_bytes_max = 16;

// From the first piece's start to the last byte of any piece; `unlimited` if that overflows.
inline uint64_t span_of_pieces(uint64_t count, uint64_t bytes, uint64_t stride, const uint64_t* offsets) {
  uint64_t last = 0;
  if (offsets != nullptr) {
    for (uint64_t index = 0; index < count; ++index) last = offsets[index] > last ? offsets[index] : last;
  } else if (__builtin_mul_overflow(count - 1, stride, &last)) {
    return unlimited;
  }
  return last > unlimited - bytes ? unlimited : last + bytes;
}

// It crosses shared memory, so it holds no pointers, and the daemon believes none of it unchecked.
struct Transaction {
  enum Flag : uint8_t {
    remote_event = 1 << 0,
    sync_flag = 1 << 1,      // After the data, the word `second` goes to offset `first`.
    fence = 1 << 2,          // Later BTE transactions wait for this one and those before it.
    message = 1 << 3,        // A short message, whose header is the sync flag.
    indexed = 1 << 4,        // The pieces lie at listed offsets, not at remote_stride.
    response_flag = 1 << 5,  // After a get's or an AMO's result, a 32-bit 1 goes right behind it.
    ordered_tail = 1 << 6,   // The last packet lands last.
  };

  Action action = Action::put;
  Unit unit = Unit::fma;
  Order order = Order::none;
  uint8_t flags = 0;
  uint8_t credential = 0;  // Which of the job's.
  RegionSlot local_region = whole_process;
  RegionSlot remote_region{};
  uint16_t pieces = 0;  // 0 for one run of `length` bytes; else that many, of `length` bytes each.
  NicAddress target{};
  uint32_t command = 0;  // An AMO's or a reduction's; for a message, its mailbox.
  uint64_t local_offset = 0;
  uint64_t remote_offset = 0;
  uint64_t length = 0;
  uint64_t first = 0;   // An operand, or the local stride of pieces.
  uint64_t second = 0;  // An operand, or the remote stride of pieces.
  uint64_t event = 0;   // The body of the remote entry.

  constexpr bool has(Flag flag) const { return (flags & flag) != 0; }
  constexpr uint64_t local_stride() const { return first; }
  constexpr uint64_t remote_stride() const { return second; }
  constexpr uint64_t payload_bytes() const { return pieces != 0 ? pieces * length : length; }
  // From its first local byte to its last.
  uint64_t local_span() const {
    return pieces != 0 ? span_of_pieces(pieces, length, local_stride(), nullptr) : length;
  }
  // The same with the flag of a response.
  uint64_t local_reach() const { return local_span() + (has(response_flag) ? sizeof(uint32_t) : 0); }
  uint64_t remote_span(const uint64_t* offsets) const {
    return pieces != 0 ? span_of_pieces(pieces, length, remote_stride(), offsets) : length;
  }
  // Without a message's padding.
  constexpr uint64_t program_bytes() const {
    return has(message) ? mailbox::Length::get(second) : payload_bytes();
  }

  constexpr bool writes_remote() const { return action == Action::put || action == Action::amo; }
  constexpr uint64_t response_bytes() const { return writes_local() ? payload_bytes() : 0; }
  constexpr bool writes_local() const {
    return action == Action::get || (action == Action::amo && AmoCommand(command).fetches());
  }

  // Whether it is an AMO that changes its word further each time that it is applied.
  constexpr bool accumulates() const {
    if (action != Action::amo) return false;
    const Operator op = AmoCommand(command).op();
    if (op == Operator::and_xor) return (first & second) != 0;
    return first != 0 && (op == Operator::int_add || op == Operator::float_add || op == Operator::bit_xor);
  }

  constexpr Traffic traffic() const {
    switch (action) {
      case Action::put: return has(message) ? Traffic::smsg : Traffic::put;
      case Action::get: return Traffic::get;
      case Action::amo: return Traffic::amo;
      case Action::cq_write: return Traffic::cq_write;
      case Action::reduce: return Traffic::ce;
    }
    return Traffic::internal;
  }
};

// One call of the program, which may become many transactions.
struct Operation {
  uint64_t id = 0;  // 0 for a transaction that is an operation by itself.
  uint64_t bytes = 0;
  uint32_t attempt = 0;
  uint32_t library = 0;  // Nonzero for the libraries' own traffic.
  // A runtime's name for posts that it can order among themselves, or 0.
  uint64_t stream = 0;
  // Its posts follow those of the stream's operations whose ids are at most this.
  uint64_t after = 0;

  constexpr Traffic traffic(const Transaction& transaction) const {
    return library != 0 ? Traffic::internal : transaction.traffic();
  }
};

}  // namespace gnisim
