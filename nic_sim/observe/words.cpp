#include "nic_sim/observe/words.hpp"

#include <fmt/format.h>

#include <array>

namespace gnisim::observe {

std::string name_all(const std::string& label, const std::set<uint32_t>& numbers) {
  std::string text = label + (numbers.size() == 1 ? " " : "s ");
  for (auto next = numbers.begin(); next != numbers.end();) {
    text += next == numbers.begin() ? "" : ",";
    const uint32_t first = *next;
    uint32_t last = first;
    while (++next != numbers.end() && *next == last + 1) ++last;
    text += last == first ? std::to_string(first) : fmt::format("{}-{}", first, last);
  }
  return text;
}

std::string counted(uint64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_bytes(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units.at(unit));
}

std::string format_microseconds(double time) {
  if (time >= 1e6) return fmt::format("{:.2f} s", time / 1e6);
  return time >= 1e3 ? fmt::format("{:.1f} ms", time / 1e3) : fmt::format("{:.1f} us", time);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const bool is_control = static_cast<unsigned char>(letter) < ' ' || letter == '\x7F';
    shown += is_control ? std::string{'^', static_cast<char>(letter ^ 0x40)} : std::string(1, letter);
  }
  return shown;
}

}  // namespace gnisim::observe
