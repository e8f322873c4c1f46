#include "nic_sim/faults/suppression.hpp"

#include <algorithm>

namespace gnisim::faults {
namespace {

// Editors and web pages put these in unasked.
std::string without_invisibles(std::string_view given) {
  std::string text(given);
  for (const auto& [from, to] : {std::pair<std::string_view, const char*>{"\xEF\xBB\xBF", ""},
                                 {"\xE2\x80\x8B", ""},
                                 {"\xC2\xA0", " "},
                                 {"\r\n", "\n"},
                                 {"\r", "\n"}}) {
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos;) text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace

Suppression::Suppression(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos)
    throw BadInput(in_quotes(text) + " is not KIND:PLACE, as in overlap:halo.c:42 or *:read_snapshot");
  std::string kind(trimmed(text.substr(0, colon)));
  std::replace(kind.begin(), kind.end(), '_', '-');
  std::vector<std::string_view> names = {"*"};
  for (const MisuseInfo& misuse : misuses) names.push_back(misuse.name);
  if (const size_t row = parse_choice(kind, names, "kind of finding"); row != 0)
    kind_ = static_cast<Misuse>(row - 1);
  std::string_view place = trimmed(text.substr(colon + 1));
  if (place.starts_with("at=")) place.remove_prefix(3);
  if (place != "*") place_.emplace(place);
}

std::vector<std::pair<size_t, std::string>> entries_of_list(std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    throw BadInput("it is not plain text; save it as UTF-8, not as UTF-16");
  const std::string clean = without_invisibles(text);
  std::vector<std::pair<size_t, std::string>> entries;
  size_t number = 0;
  for (std::string_view line : split(clean, '\n')) {
    ++number;
    // A lambda's name has a # in it too.
    line = trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
    if (!line.empty() && !line.starts_with('#')) entries.emplace_back(number, line);
  }
  return entries;
}

}  // namespace gnisim::faults
