// Reads the numbers, times, sizes and words that users write.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "nic_sim/model/types.hpp"

namespace gnisim::faults {

// Its text names what is wrong and what would be right.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Numbers such as 2, 0-3, 1,4-6 or 5- (5 and above).
class NumberSet {
 public:
  struct Span {
    uint64_t first;
    uint64_t last;
  };

  // All numbers.
  NumberSet() = default;
  explicit NumberSet(std::vector<Span> spans) : spans_(std::move(spans)) {}

  bool contains(uint64_t number) const;
  uint64_t lowest() const;
  // The greatest number that was written down.
  uint64_t highest_named() const;
  const std::vector<Span>& spans() const { return spans_; }

 private:
  std::vector<Span> spans_{{0, ~uint64_t{0}}};
};

std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
// For messages: control characters are shown, not obeyed.
std::string quoted(std::string_view text);

// All of these throw BadInput.
uint64_t parse_count(std::string_view text);
uint64_t parse_size(std::string_view text);
Duration parse_duration(std::string_view text);
NumberSet parse_numbers(std::string_view text, uint64_t (*parse_one)(std::string_view) = parse_count);
// The index of `word` in `choices`, in any case. `what` is the kind of word, for the message.
size_t parse_choice(std::string_view word, std::span<const std::string_view> choices, std::string_view what);

}  // namespace gnisim::faults
