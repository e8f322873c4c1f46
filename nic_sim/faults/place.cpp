#include "nic_sim/faults/place.hpp"

#include <algorithm>

namespace gnisim::faults {
namespace {

// Whether `whole` is `name`, or ends in it behind `separator`.
bool ends_in(std::string_view whole, std::string_view name, std::string_view separator) {
  if (!whole.ends_with(name)) return false;
  whole.remove_suffix(name.size());
  return whole.empty() || whole.ends_with(separator);
}

bool is_function(std::string_view symbol, std::string_view name) {
  // A template's symbol begins with its result and ends with its arguments.
  if (name.find('<') == std::string_view::npos && symbol.ends_with('>'))
    symbol = symbol.substr(0, symbol.find('<'));
  if (ends_in(symbol, name, "::") || ends_in(symbol, name, " ")) return true;
  // Fortran ignores case, and without debug information its symbols are decorated.
  const std::string lower = lower_case(name);
  return symbol == lower + '_' || ends_in(symbol, lower, "_MOD_");
}

}  // namespace

Place::Link::Link(std::string_view text) {
  text = trimmed(text);
  if (text.find("+0x") != std::string_view::npos) {
    code = text;
    return;
  }
  const size_t colon = text.rfind(':');
  const bool has_lines = colon != std::string_view::npos && (colon == 0 || text[colon - 1] != ':');
  if (has_lines) {
    lines = within("the line", [&] { return parse_numbers(text.substr(colon + 1)); });
    text = text.substr(0, colon);
  }
  if (text.starts_with("./")) text.remove_prefix(2);
  if (text.ends_with("()")) text.remove_suffix(2);
  if (text.empty()) throw BadInput("it needs a FUNCTION or a FILE:LINE, as in at=exchange or at=halo.c:42");
  (has_lines || text.find('.') != std::string_view::npos ? file : function) = text;
}

bool Place::Link::is(const SourceFrame& frame) const {
  if (!code.empty()) return place_of({"", "", 0, frame.module, frame.offset}) == code;
  return file.empty() ? is_function(frame.function, function)
                      : ends_in(frame.file, file, "/") && lines.contains(frame.line);
}

Place::Place(std::string_view text) : text_(text) {
  const bool is_template = text.find('>') != std::string_view::npos;
  for (const std::string_view link : is_template ? std::vector{text} : split(text, '<'))
    links_.emplace_back(link);
}

bool Place::is_on(const CallStack& stack) const {
  auto next = links_.begin();
  for (const SourceFrame& frame : stack) {
    if (next->is(frame) && ++next == links_.end()) return true;
  }
  return false;
}

bool Place::needs_debug_information() const {
  return std::any_of(links_.begin(), links_.end(), [](const Link& link) { return !link.file.empty(); });
}

}  // namespace gnisim::faults
