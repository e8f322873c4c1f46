#include "nic_sim/faults/values.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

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
// Microseconds may be written with the micro sign or with the Greek letter mu.
constexpr std::array<Suffix, 9> time_units = {{{"ns", 1},
                                               {"us", 1e3},
                                               {"\u00b5s", 1e3},
                                               {"\u03bcs", 1e3},
                                               {"ms", 1e6},
                                               {"s", 1e9},
                                               {"m", 60e9},
                                               {"min", 60e9},
                                               {"h", 3600e9}}};

// As network tools have it, only the prefixes with an i count in powers of 1024.
constexpr std::array<Suffix, 22> rate_units = {
    {{"", 1},      {"b", 1},        {"k", 1e3},     {"kb", 1e3},   {"kib", kibi},   {"m", 1e6},
     {"mb", 1e6},  {"mib", 0x1p20}, {"g", 1e9},     {"gb", 1e9},   {"gib", 0x1p30}, {"t", 1e12},
     {"tb", 1e12}, {"tib", 0x1p40}, {"bit", 0.125}, {"kbit", 125}, {"mbit", 125e3}, {"gbit", 125e6},
     {"bps", 1},   {"kbps", 1e3},   {"mbps", 1e6},  {"gbps", 1e9}}};
constexpr std::array<Suffix, 2> share_units = {{{"", 1}, {"%", 0.01}}};
constexpr std::array<Suffix, 1> no_unit = {{{"", 1}}};

// Reads a number with one of `units`, which `tail` may follow. `expected` describes a right value, for the
// message.
double parse_with_unit(std::string_view text, std::span<const Suffix> units, std::string_view expected,
                       std::string_view tail = "") {
  const std::string_view whole = trimmed(text);
  double number = -1;
  const auto [rest, error] = std::from_chars(whole.begin(), whole.end(), number);
  std::string unit = lower_case(trimmed({rest, whole.end()}));
  if (unit.ends_with(tail)) unit.resize(unit.size() - tail.size());
  const auto found =
      std::find_if(units.begin(), units.end(), [&](const Suffix& suffix) { return suffix.name == unit; });
  // Values stay far enough below 2^63 that adding one to a clock cannot overflow.
  constexpr double value_max = 0x1p61;
  if (error != std::errc() || found == units.end() || !(number >= 0 && number * found->factor <= value_max)) {
    throw BadInput(in_quotes(text) + " is not " + std::string(expected));
  }
  return number * found->factor;
}

// Whether a rate is in bits, as Mb/s, Gib/s and kbps are. One in small letters only, as in mb/s, is in bytes.
bool counts_bits(std::string_view rate) {
  if (rate.ends_with("bps")) return true;
  if (rate.ends_with("/s")) rate.remove_suffix(2);
  const std::string_view unit = rate.substr(rate.find_last_of("0123456789. ") + 1);
  return unit.ends_with('b') && std::isupper(static_cast<unsigned char>(unit[0])) != 0;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Whether the text behind a comma starts with just three digits, as the rest of a large number would.
bool is_group_of_three(std::string_view text) {
  return text.size() >= 3 && is_digits(text.substr(0, 3)) && !is_digits(text.substr(3, 1));
}

// Nobody writes an item of a list as 024, so in 1,024 and 1,048,576 the commas separate thousands.
std::string without_thousands_commas(std::string_view text) {
  std::string joined;
  for (size_t at = 0; at < text.size();) {
    size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
    const size_t first_end = end;
    bool has_zero = false;
    for (; first_end != at && first_end - at <= 3 && text.substr(end).starts_with(',') &&
           is_group_of_three(text.substr(end + 1));
         end += 4)
      has_zero |= text[end + 1] == '0';
    if (!has_zero) end = std::max(first_end, at + 1);
    std::copy_if(&text[at], text.data() + end, std::back_inserter(joined),
                 [=](char letter) { return !has_zero || letter != ','; });
    at = end;
  }
  return joined;
}

// Takes the largest unit that leaves a number of at least 1. `units` are in rising order.
std::string format_with_unit(double value, std::initializer_list<Suffix> units) {
  const Suffix* chosen = units.begin();
  for (const Suffix& unit : units) chosen = value >= unit.factor ? &unit : chosen;
  std::array<char, 32> digits{};
  const auto written =
      std::to_chars(digits.begin(), digits.end(), value / chosen->factor, std::chars_format::general, 4);
  return std::string(digits.begin(), written.ptr) + std::string(chosen->name);
}

// Two letters that have changed places count as one slip.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> before;
  std::vector<size_t> last(to.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (size_t i = 0; i < from.size(); ++i) {
    std::vector<size_t> row(last.size(), i + 1);
    for (size_t j = 0; j < to.size(); ++j) {
      row[j + 1] = std::min({last[j] + (from[i] == to[j] ? 0 : 1), last[j + 1] + 1, row[j] + 1});
      if (i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j])
        row[j + 1] = std::min(row[j + 1], before[j - 1] + 1);
    }
    before = std::exchange(last, std::move(row));
  }
  return last.back();
}

}  // namespace

NumberSet NumberSet::of(std::vector<uint64_t> numbers) {
  std::sort(numbers.begin(), numbers.end());
  std::vector<Span> spans;
  for (const uint64_t number : numbers) {
    if (spans.empty() || number - spans.back().last > 1) spans.push_back({number, number});
    spans.back().last = number;
  }
  return NumberSet(std::move(spans));
}

bool NumberSet::contains(uint64_t number) const {
  return std::any_of(spans_.begin(), spans_.end(),
                     [=](const Span& span) { return span.first <= number && number <= span.last; });
}

uint64_t NumberSet::lowest() const {
  uint64_t lowest = ~uint64_t{0};
  for (const Span& span : spans_) lowest = std::min(lowest, span.first);
  return lowest;
}

uint64_t NumberSet::highest() const {
  uint64_t highest = 0;
  for (const Span& span : spans_) highest = std::max(highest, span.last);
  return highest;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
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

std::string in_quotes(std::string_view text) {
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
  const std::string joined = without_thousands_commas(text);
  const std::string_view digits = trimmed(joined);
  uint64_t count = 0;
  const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), count);
  if (error != std::errc() || rest != digits.end())
    throw BadInput(in_quotes(text) + " is not a whole number, such as 3");
  return count;
}

uint64_t parse_size(std::string_view text) {
  return static_cast<uint64_t>(std::llround(
      parse_with_unit(without_thousands_commas(text), size_units, "a size, such as 8, 4KiB or 1MiB")));
}

ExactTime parse_exact_time(std::string_view text) {
  if (trimmed(text) == "0") return {};
  return ExactTime(parse_with_unit(text, time_units, "a time with a unit, such as 200us, 5ms or 2s"));
}

Duration parse_duration(std::string_view text) {
  return std::chrono::round<Duration>(parse_exact_time(text));
}

double parse_rate(std::string_view text) {
  const double rate = parse_with_unit(text, rate_units, "a rate, such as 100MB/s, 1GiB/s or 10Gbit/s", "/s") /
                      (counts_bits(trimmed(text)) ? 8 : 1);
  if (rate < 1)
    throw BadInput(in_quotes(text) +
                   " is less than a byte a second; for no traffic at all, use stall or partition");
  return rate;
}

double parse_probability(std::string_view text) {
  constexpr std::string_view expected = "a probability, such as 0.01 or 1%";
  const double probability = parse_with_unit(text, share_units, expected);
  if (probability > 1) throw BadInput(in_quotes(text) + " is above 1, so it is not " + std::string(expected));
  return probability;
}

double parse_real(std::string_view text) {
  return parse_with_unit(text, no_unit, "a number, such as 100 or 2.5");
}

bool parse_switch(std::string_view text) {
  constexpr std::array<std::string_view, 6> words = {"false", "true", "off", "on", "no", "yes"};
  return parse_choice(text, words, "setting") % 2 != 0;
}

std::string format_time(ExactTime time) {
  return format_with_unit(time.count(), {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}});
}

std::string format_rate(double bytes_per_second) {
  return format_with_unit(bytes_per_second, {{"B/s", 1}, {"kB/s", 1e3}, {"MB/s", 1e6}, {"GB/s", 1e9}});
}

Duration rounded_time(ExactTime time) {
  // Rounding up must not carry a time beyond what the parser accepts.
  constexpr std::chrono::seconds roundable_max(1'000'000'000);
  return parse_duration(format_time(std::min<ExactTime>(time, roundable_max)));
}

std::string format_duration(Duration time) {
  return rounded_time(time) == time ? format_time(time) : std::to_string(time.count()) + "ns";
}

std::string format_exact_rate(double bytes_per_second) {
  // Rounding up must not carry a rate beyond what the parser accepts.
  constexpr double roundable_max = 1e18;
  const std::string rounded = format_rate(std::clamp(bytes_per_second, 1.0, roundable_max));
  return parse_rate(rounded) == bytes_per_second ? rounded : format_real(bytes_per_second) + "B/s";
}

std::string format_real(double number) {
  std::array<char, 32> digits{};
  return {digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::string format_numbers(const NumberSet& numbers) {
  std::string text;
  for (const auto& [first, last] : numbers.spans()) {
    text += (text.empty() ? "" : ",") + std::to_string(first);
    if (last != first) text += last == ~uint64_t{0} ? "-" : '-' + std::to_string(last);
  }
  return text;
}

std::string format_sizes(const NumberSet& sizes) { return as_list_of_sizes(format_numbers(sizes)); }

NumberSet parse_numbers(std::string_view text, uint64_t (*parse_one)(std::string_view)) {
  std::vector<NumberSet::Span> spans;
  const std::string joined = without_thousands_commas(text);
  for (const std::string_view untrimmed : split(joined, ',')) {
    const std::string_view part = trimmed(untrimmed);
    const auto ends = split(part, '-');
    if (ends.size() > 2 || ends.front().empty())
      throw BadInput(in_quotes(text) + " is not a list of numbers and ranges, such as 2, 0-3 or 1,4-6");
    spans.push_back({parse_one(ends.front()), ends.back().empty() ? ~uint64_t{0} : parse_one(ends.back())});
    if (spans.back().first > spans.back().last)
      throw BadInput("the range " + in_quotes(part) + " runs backwards; put the lower number first");
  }
  return NumberSet(std::move(spans));
}

namespace {

size_t find_doubtful_comma(std::string_view sizes) {
  for (size_t at = 0; (at = sizes.find(',', at)) != std::string_view::npos; ++at) {
    const size_t start = at == 0 ? 0 : sizes.find_last_not_of("0123456789", at - 1) + 1;
    const std::string_view before = sizes.substr(start, at - start);
    if (before.empty() || before.size() > 3 || !is_group_of_three(sizes.substr(at + 1))) continue;
    const uint64_t after = parse_count(sizes.substr(at + 1, 3));
    // Sizes that are worth listing are powers of two, and no round number ends in one of those.
    if (!std::has_single_bit(after)) return at;
  }
  return std::string_view::npos;
}

}  // namespace

std::string as_list_of_sizes(std::string_view text) {
  std::string sizes = without_thousands_commas(text);
  for (size_t at = 0; (at = find_doubtful_comma(sizes)) != std::string::npos;) sizes.insert(at, "B");
  return sizes;
}

NumberSet parse_sizes(std::string_view text) {
  const std::string joined = without_thousands_commas(text);
  if (find_doubtful_comma(joined) != std::string_view::npos) {
    throw BadInput(in_quotes(text) +
                   " may be one size or a list; for one leave the commas out, and for a list write " +
                   in_quotes(as_list_of_sizes(joined)));
  }
  return parse_numbers(joined, parse_size);
}

size_t parse_choice(std::string_view word, std::span<const std::string_view> choices, std::string_view what) {
  const std::string lower = lower_case(trimmed(word).substr(0, 80));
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
  const std::string unknown = "unknown " + std::string(what) + " " + in_quotes(word) + "; ";
  const std::string guess = "did you mean " + in_quotes(choices[nearest]) + "?";
  constexpr size_t listed_max = 70;
  if (choices.size() > listed_max) throw BadInput(unknown + guess);
  throw BadInput(unknown + (distance <= 1 + lower.size() / 3 ? guess + " The" : "the") + " choices are " +
                 all);
}

}  // namespace gnisim::faults
