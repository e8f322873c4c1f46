// A set of small numbers in shared memory, to which any process adds and from which the daemon takes.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace gnisim {

template <size_t Limit>
class Marks {
 public:
  void add(size_t number) {
    const uint64_t bit = uint64_t{1} << number % 64;
    if ((words_[number / 64].load() & bit) == 0) words_[number / 64].fetch_or(bit);
  }

  // These two look only at the words that hold the numbers below `end`.
  bool has_any(size_t end) const {
    for (size_t word = 0; word * 64 < end; ++word) {
      if (words_[word].load() != 0) return true;
    }
    return false;
  }
  // A word is cleared before its numbers are visited.
  template <class Visit>
  void take_each(size_t end, Visit visit) {
    for (size_t word = 0; word * 64 < end; ++word) {
      if (words_[word].load(std::memory_order_relaxed) == 0) continue;
      for (uint64_t bits = words_[word].exchange(0); bits != 0; bits &= bits - 1)
        visit(static_cast<uint32_t>(word * 64 + std::countr_zero(bits)));
    }
  }

 private:
  std::array<std::atomic<uint64_t>, Limit / 64> words_;
};

}  // namespace gnisim
