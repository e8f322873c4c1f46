// Reads the numbers, times, sizes and words that users write, and writes them in the same forms.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "nic_sim/model/types.hpp"

namespace gnisim::faults {

// A mistake in what a user wrote. The message names what is wrong and what would be right.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Numbers such as 2, 0-3, 1,4-6 or 5- (5 and above).
class NumberSet {
 public:
  struct Span {
    uint64_t first;
    uint64_t last;

    bool operator==(const Span&) const = default;
  };

  // The default set holds all numbers.
  NumberSet() = default;
  explicit NumberSet(std::vector<Span> spans) : spans_(std::move(spans)) {}

  static NumberSet of(uint64_t number) { return NumberSet(std::vector<Span>{{number, number}}); }
  // There is at least one.
  static NumberSet of(std::vector<uint64_t> numbers);

  bool operator==(const NumberSet&) const = default;
  bool contains(uint64_t number) const;
  uint64_t lowest() const;
  uint64_t highest() const;
  bool is_all() const { return spans_.front().first == 0 && spans_.front().last == ~uint64_t{0}; }
  const std::vector<Span>& spans() const { return spans_; }

 private:
  std::vector<Span> spans_{{0, ~uint64_t{0}}};
};

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
// Quotes text for a message. Control characters become ^X, so that the terminal does not obey them.
std::string in_quotes(std::string_view text);

// These two write four significant digits, in the unit that suits the value.
std::string format_time(ExactTime time);
std::string format_rate(double bytes_per_second);
// Rounds a time to what format_time shows of it, so that a rule with that time is short to write.
Duration rounded_time(ExactTime time);

// The parsers below read what these write as exactly the same value.
std::string format_duration(Duration time);
std::string format_exact_rate(double bytes_per_second);
std::string format_real(double number);
std::string format_numbers(const NumberSet& numbers);
std::string format_sizes(const NumberSet& sizes);

// Puts `context` in front of what `work` throws.
template <class Work>
auto within(const std::string& context, Work work) {
  try {
    return work();
  } catch (const BadInput& error) {
    throw BadInput(context.empty() ? error.what() : context + ": " + error.what());
  }
}

// All of these throw BadInput.
uint64_t parse_count(std::string_view text);
uint64_t parse_size(std::string_view text);
Duration parse_duration(std::string_view text);
ExactTime parse_exact_time(std::string_view text);
// The result is in bytes a second.
double parse_rate(std::string_view text);
double parse_probability(std::string_view text);
double parse_real(std::string_view text);
bool parse_switch(std::string_view text);
NumberSet parse_numbers(std::string_view text, uint64_t (*parse_one)(std::string_view) = parse_count);
// Refuses a comma that may separate either sizes or thousands, as in 65,536.
NumberSet parse_sizes(std::string_view text);
// Rewrites a list so that parse_sizes takes each doubtful comma to separate sizes: 65,536 becomes 65B,536.
std::string as_list_of_sizes(std::string_view text);
// The index of `word` in `choices`, in any case. `what` is the kind of word, for the message.
size_t parse_choice(std::string_view word, std::span<const std::string_view> choices, std::string_view what);

}  // namespace gnisim::faults
