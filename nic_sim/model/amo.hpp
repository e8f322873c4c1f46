// The arithmetic of atomic memory operations, and which chip has which.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "nic_sim/model/chip.hpp"

namespace gnisim {

// The values are those of second-generation AMO commands, and of the collective engine's.
enum class Operator : uint8_t {
  bit_and = 0x00,
  bit_or = 0x02,
  bit_xor = 0x04,
  swap = 0x06,
  and_xor = 0x08,
  compare_swap = 0x0A,
  int_min = 0x10,
  int_max = 0x12,
  int_add = 0x14,
  float_min = 0x18,
  float_max = 0x1A,
  float_add = 0x1C,
};

// A gni_fma_cmd_type_t.
class AmoCommand {
 public:
  explicit constexpr AmoCommand(uint32_t bits) : bits_(bits) {}

  constexpr bool fetches() const { return (bits_ & no_fetch) == 0; }
  constexpr bool cached() const { return (bits_ & (second_generation() ? 0x20 : 0x10)) != 0; }
  constexpr uint32_t bytes() const { return (bits_ & narrow) == 0 ? 8 : ((bits_ & two_bytes) != 0 ? 2 : 4); }

  constexpr Operator op() const {
    if (second_generation()) return static_cast<Operator>(bits_ & 0x1E);
    // One byte for each of the first generation's add, and, or, xor, and-xor and compare-swap.
    constexpr uint64_t first_generation = 0x0A'08'04'02'00'14;
    return static_cast<Operator>(first_generation >> (bits_ & 7) * 8 & 0xFF);
  }

  // A post's length is that of the word, or, where nothing is fetched, may be that of two operands.
  constexpr bool takes_length(uint64_t length) const {
    return length == bytes() || (length == 2 * uint64_t{bytes()} && !fetches() &&
                                 (op() == Operator::and_xor || op() == Operator::compare_swap));
  }

  // Gemini's non-fetching and-xor and Aries' 64-bit floating add are faulty, and disabled.
  constexpr bool exists_on(Chip chip) const {
    if (!second_generation()) {
      const bool known = (bits_ & ~(no_fetch | 0x17)) == 0x8 && (bits_ & 7) <= (fetches() ? 5U : 4U);
      return known && !(chip == Chip::gemini && is_plain_first_and_xor());
    }
    constexpr uint32_t known_operators = 0b0111'0111'0011'1111;
    const bool known = (bits_ & ~(any_chip | two_bytes | narrow | no_fetch | 0x7F)) == 0 &&
                       ((bits_ & 1) != 0) == (bytes() == 8) && (known_operators >> raw(op()) / 2 & 1) != 0;
    if ((bits_ & two_bytes) != 0 && (bytes() != 2 || (bits_ & any_chip) == 0 || op() >= Operator::float_min))
      return false;
    return known && (chip == Chip::aries || (bits_ & any_chip) != 0) &&
           !(op() == Operator::float_add && bytes() == 8);
  }

  // gnisim.h adds these two to the second generation.
  static constexpr uint32_t any_chip = 0x1000;
  static constexpr uint32_t two_bytes = 0x2000;

 private:
  static constexpr uint32_t no_fetch = 0x100;
  static constexpr uint32_t narrow = 0x200;

  constexpr bool second_generation() const { return (bits_ & 0x40) != 0; }
  constexpr bool is_plain_first_and_xor() const { return (bits_ & ~0x10U) == 0x10C; }

  uint32_t bits_;
};

// What a word holds after the operation. Word is unsigned, of 2, 4 or 8 bytes.
template <class Word>
constexpr Word combine(Operator op, Word word, Word first, Word second) {
  using Signed = std::make_signed_t<Word>;
  switch (op) {
    case Operator::bit_and: return word & first;
    case Operator::bit_or: return word | first;
    case Operator::bit_xor: return word ^ first;
    case Operator::swap: return first;
    case Operator::and_xor: return (word & first) ^ second;
    case Operator::compare_swap: return word == first ? second : word;
    case Operator::int_min: return static_cast<Signed>(first) < static_cast<Signed>(word) ? first : word;
    case Operator::int_max: return static_cast<Signed>(first) > static_cast<Signed>(word) ? first : word;
    case Operator::int_add: return word + first;
    default: break;
  }
  if constexpr (sizeof(Word) >= sizeof(float)) {
    using Real = std::conditional_t<sizeof(Word) == sizeof(float), float, double>;
    const auto real = [](Word bits) { return std::bit_cast<Real>(bits); };
    if (op == Operator::float_min) return real(first) < real(word) ? first : word;
    if (op == Operator::float_max) return real(first) > real(word) ? first : word;
    if (op == Operator::float_add) return std::bit_cast<Word>(real(word) + real(first));
  }
  return word;
}

}  // namespace gnisim
