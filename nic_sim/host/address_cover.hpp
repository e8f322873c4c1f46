// Addresses in a fixed number of ranges, for code that must not allocate. It may cover more than it has been
// given, and never less.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace gnisim {

template <size_t RangesMax>
class AddressCover {
 public:
  bool overlaps(uint64_t start, uint64_t end) const {
    const size_t first = first_ending_after(start);
    return start < end && first != count_ && ranges_[first].start < end;
  }

  void add(uint64_t start, uint64_t end) {
    const auto [first, last] = overlapping(start, end);
    if (first != last) {
      start = std::min(start, ranges_[first].start);
      end = std::max(end, ranges_[last - 1].end);
    }
    replace(first, last, std::array{Range{start, end}});
  }

  void remove(uint64_t start, uint64_t end) {
    const auto [first, last] = overlapping(start, end);
    if (first == last) return;
    const std::array rests = {Range{ranges_[first].start, start}, Range{end, ranges_[last - 1].end}};
    replace(first, last, rests);
  }

  void clear() { count_ = 0; }

 private:
  struct Range {
    bool is_empty() const { return start >= end; }

    uint64_t start = 0;
    uint64_t end = 0;
  };

  size_t first_ending_after(uint64_t address) const {
    const auto used = std::span(ranges_).first(count_);
    return std::partition_point(used.begin(), used.end(), [=](Range range) { return range.end <= address; }) -
           used.begin();
  }

  std::pair<size_t, size_t> overlapping(uint64_t start, uint64_t end) const {
    const size_t first = first_ending_after(start);
    size_t last = first;
    while (start < end && last != count_ && ranges_[last].start < end) ++last;
    return {first, last};
  }

  void replace(size_t first, size_t last, std::span<const Range> others) {
    std::copy(ranges_.begin() + last, ranges_.begin() + count_, ranges_.begin() + first);
    count_ -= last - first;
    for (const Range& other : others) {
      if (other.is_empty()) continue;
      std::copy_backward(ranges_.begin() + first, ranges_.begin() + count_, ranges_.begin() + count_ + 1);
      ranges_[first++] = other;
      ++count_;
    }
    if (count_ > RangesMax) close_smallest_gap();
  }

  void close_smallest_gap() {
    const auto gap_before = [this](size_t index) { return ranges_[index].start - ranges_[index - 1].end; };
    size_t best = 1;
    for (size_t index = 2; index < count_; ++index)
      best = gap_before(index) < gap_before(best) ? index : best;
    ranges_[best - 1].end = ranges_[best].end;
    std::copy(ranges_.begin() + best + 1, ranges_.begin() + count_, ranges_.begin() + best);
    --count_;
  }

  // In rising order. A change adds at most one.
  std::array<Range, RangesMax + 1> ranges_{};
  size_t count_ = 0;
};

}  // namespace gnisim
