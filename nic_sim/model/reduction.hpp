// The arithmetic of Aries' collective engine.
#pragma once

#include "nic_sim/model/amo.hpp"
#include "nic_sim/model/bit_field.hpp"
#include "nic_sim/model/status.hpp"

namespace gnisim {

// What a leaf contributes, and what a channel makes of its children's contributions.
struct Reduction {
  // A transaction's `command` holds the gni_ce_cmd_type_t and the descriptor's ce_mode.
  using Command = BitField<0, 8>;
  using TwoOperands = BitField<8, 1>;
  using Exceptions = BitField<9, 4>;

  uint32_t command = 0;
  uint32_t id = 0;
  uint64_t first = 0;
  uint64_t second = 0;
  Cause failure = Cause::none;
};

// The control word of a gni_ce_result_t. It is 0 until the result has landed.
namespace ce_control {
using ReductionId = BitField<0, 32>;
using StatusCode = BitField<32, 6>;
using Exceptions = BitField<40, 4>;
using Done = BitField<63, 1>;
}  // namespace ce_control

enum class Rounding : uint8_t { nearest, up, down, toward_zero };
constexpr Rounding last_of(Rounding /*any*/) { return Rounding::toward_zero; }

bool is_reduction_command(uint32_t command);

Reduction merge(const Reduction& left, const Reduction& right, Rounding rounding);

}  // namespace gnisim
