// The layout of a short-message mailbox, which lives in the receiver's own registered memory.
//
//   first header | released | body, header, body, header ...
//
// A message is a put with a sync flag. The data is its body and a zero word, where the next header will
// go; the flag is its own header. So a zeroed mailbox is an empty one, and stale bytes are never taken for
// a message. The receiver counts releases in its own mailbox, and a sender that runs out of credit reads
// that count.
#pragma once

#include "nic_sim/model/bit_field.hpp"
#include "nic_sim/model/types.hpp"

namespace gnisim::mailbox {

inline constexpr uint64_t word_bytes = 8;
inline constexpr uint64_t first_header_offset = 0;
inline constexpr uint64_t released_offset = 8;
inline constexpr uint64_t ring_offset = 16;
inline constexpr uint32_t message_bytes_max = 65535;

// A header.
using Length = BitField<0, 16>;
using Tag = BitField<16, 8>;
using Present = BitField<24, 1>;
// The body lies at the start of the ring, not behind its header.
using Wrapped = BitField<25, 1>;
// The send failed. The receiver passes over it, so later messages still arrive.
using Lost = BitField<26, 1>;
// Chosen by the sender for one connection. Also the upper half of the released word, where it tells this
// connection's count from one that an earlier connection left behind.
using Nonce = BitField<32, 32>;
using ReleasedCount = BitField<0, 32>;

// The room that a message takes: its body and the next header.
constexpr uint64_t footprint(uint64_t length) { return round_up(length, word_bytes) + word_bytes; }

// Two of the largest messages, so that one always fits wherever the ring stands, and a small one per credit.
constexpr uint64_t bytes_needed(uint64_t credits, uint64_t length_max) {
  constexpr uint64_t bytes_per_credit = 40;
  return round_up(
      ring_offset + word_bytes + 2 * footprint(length_max + word_bytes) + credits * bytes_per_credit, 64);
}

}  // namespace gnisim::mailbox
