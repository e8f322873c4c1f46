#pragma once

#include <cstdint>

namespace gnisim {

// `Width` bits of a 64-bit word, from bit `Shift` up.
template <unsigned Shift, unsigned Width>
struct BitField {
  static constexpr uint64_t max = (uint64_t{1} << Width) - 1;

  static constexpr uint64_t get(uint64_t word) { return word >> Shift & max; }
  static constexpr uint64_t of(uint64_t value) { return (value & max) << Shift; }
  static constexpr uint64_t replace(uint64_t word, uint64_t value) { return (word & ~of(max)) | of(value); }
};

}  // namespace gnisim
