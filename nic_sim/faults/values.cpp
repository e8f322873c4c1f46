#include "nic_sim/faults/values.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

namespace gnisim::faults {
namespace {

struct Suffix {
  std::string_view name;
  double factor;
};

constexpr double kibi = 1024;
constexpr std::array<Suffix, 14> size_units = {{{"", 1},
                                                {"b", 1},
                                                {"k", kibi},
                                                {"kb", kibi},
                                                {"kib", kibi},
                                                {"m", kibi* kibi},
                                                {"mb", kibi* kibi},
                                                {"mib", kibi* kibi},
                                                {"g", 0x1p30},
                                                {"gb", 0x1p30},
                                                {"gib", 0x1p30},
                                                {"t", 0x1p40},
                                                {"tb", 0x1p40},
                                                {"tib", 0x1p40}}};
// Both the micro sign and the Greek letter.
constexpr std::array<Suffix, 9> time_units = {{{"ns", 1},
                                               {"us", 1e3},
                                               {"\u00b5s", 1e3},
                                               {"\u03bcs", 1e3},
                                               {"ms", 1e6},
                                               {"s", 1e9},
                                               {"m", 60e9},
                                               {"min", 60e9},
                                               {"h", 3600e9}}};

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

uint64_t parse_with_unit(std::string_view text, std::span<const Suffix> units, std::string_view expected) {
  const std::string_view whole = trimmed(text);
  double number = -1;
  const auto [rest, error] = std::from_chars(whole.begin(), whole.end(), number);
  const std::string unit = lower_case(trimmed({rest, whole.end()}));
  const auto found =
      std::find_if(units.begin(), units.end(), [&](const Suffix& suffix) { return suffix.name == unit; });
  // Far enough below the type's limit that adding it to a clock cannot overflow.
  constexpr double value_max = 0x1p61;
  if (error != std::errc() || found == units.end() || !(number >= 0 && number * found->factor <= value_max)) {
    throw BadInput(quoted(text) + " is not " + std::string(expected));
  }
  return static_cast<uint64_t>(std::llround(number * found->factor));
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool NumberSet::contains(uint64_t number) const {
  return std::any_of(spans_.begin(), spans_.end(),
                     [=](const Span& span) { return span.first <= number && number <= span.last; });
}

uint64_t NumberSet::lowest() const {
  uint64_t lowest = ~uint64_t{0};
  for (const Span& span : spans_) lowest = std::min(lowest, span.first);
  return lowest;
}

uint64_t NumberSet::highest_named() const {
  uint64_t highest = 0;
  for (const Span& span : spans_)
    highest = std::max(highest, span.last == ~uint64_t{0} ? span.first : span.last);
  return highest;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::string quoted(std::string_view text) {
  std::string shown = "'";
  for (const char letter : text) {
    if (std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
      shown += {'^', static_cast<char>(letter ^ 0x40)};
    } else {
      shown += letter;
    }
  }
  return shown + "'";
}

uint64_t parse_count(std::string_view text) {
  const std::string_view digits = trimmed(text);
  uint64_t count = 0;
  const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), count);
  if (error != std::errc() || rest != digits.end())
    throw BadInput(quoted(text) + " is not a whole number, such as 3");
  return count;
}

uint64_t parse_size(std::string_view text) {
  return parse_with_unit(text, size_units, "a size, such as 8, 4KiB or 1MiB");
}

Duration parse_duration(std::string_view text) {
  if (text == "0") return {};
  return Duration(parse_with_unit(text, time_units, "a time with a unit, such as 200us, 5ms or 2s"));
}

NumberSet parse_numbers(std::string_view text, uint64_t (*parse_one)(std::string_view)) {
  std::vector<NumberSet::Span> spans;
  for (const std::string_view part : split(text, ',')) {
    const auto ends = split(part, '-');
    if (ends.size() > 2 || ends.front().empty())
      throw BadInput(quoted(text) + " is not a list of numbers and ranges, such as 2, 0-3 or 1,4-6");
    spans.push_back({parse_one(ends.front()), ends.back().empty() ? ~uint64_t{0} : parse_one(ends.back())});
    if (spans.back().first > spans.back().last)
      throw BadInput("the range " + quoted(part) + " runs backwards; put the lower number first");
  }
  return NumberSet(std::move(spans));
}

size_t parse_choice(std::string_view word, std::span<const std::string_view> choices, std::string_view what) {
  const std::string lower = lower_case(word.substr(0, 80));
  size_t nearest = 0;
  size_t distance = ~size_t{0};
  std::string all;
  for (size_t index = 0; index < choices.size(); ++index) {
    if (const size_t apart = edit_distance(lower, lower_case(choices[index])); apart < distance) {
      distance = apart;
      nearest = index;
    }
    all += (index == 0 ? "" : ", ") + std::string(choices[index]);
  }
  if (distance == 0) return nearest;
  const std::string hint =
      distance <= 1 + lower.size() / 3 ? "did you mean " + quoted(choices[nearest]) + "? The" : "the";
  throw BadInput("unknown " + std::string(what) + " " + quoted(word) + "; " + hint + " choices are " + all);
}

}  // namespace gnisim::faults
