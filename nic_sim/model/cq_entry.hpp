// The 64 bits of a completion-queue entry. An entry explains itself: it even names its chip.
#pragma once

#include "nic_sim/model/bit_field.hpp"
#include "nic_sim/model/status.hpp"

namespace gnisim::cq_entry {

using Data = BitField<0, 48>;
// Event data, or a message id. The transaction id of a source entry lies above it, within Data.
using Id = BitField<0, 32>;
using AriesInstanceId = BitField<0, 24>;
using Tid = BitField<32, 16>;
using Type = BitField<48, 2>;
using RemoteOverrun = BitField<50, 1>;
using Info = BitField<51, 2>;
// Never 0, which is how a queue tells an entry from an empty slot.
using Source = BitField<53, 3>;
using StatusCode = BitField<56, 6>;
using OnAries = BitField<62, 1>;
using Overrun = BitField<63, 1>;

enum class Kind : uint8_t { post, smsg, dmapp, msgq };

constexpr uint64_t body(Kind kind, uint64_t data) { return Type::of(raw(kind)) | Data::of(data); }

constexpr uint64_t make(Chip chip, Status status, uint64_t body) {
  const uint64_t kept = Type::of(Type::max) | Data::of(Data::max);
  return (body & kept) | Info::of(status.info) | Source::of(status.source) | StatusCode::of(status.code) |
         OnAries::of(chip == Chip::aries ? 1 : 0);
}

constexpr Chip chip_of(uint64_t entry) { return OnAries::get(entry) != 0 ? Chip::aries : Chip::gemini; }
constexpr Kind kind_of(uint64_t entry) { return static_cast<Kind>(Type::get(entry)); }

constexpr Status status_of(uint64_t entry) {
  return {static_cast<uint8_t>(Source::get(entry)), static_cast<uint8_t>(StatusCode::get(entry)),
          static_cast<uint8_t>(Info::get(entry))};
}

// Whether the entry tells a target of an arrival, and not an initiator of a completion.
constexpr bool is_arrival(uint64_t entry) {
  return Source::get(entry) == arrival_status(chip_of(entry)).source;
}

}  // namespace gnisim::cq_entry
