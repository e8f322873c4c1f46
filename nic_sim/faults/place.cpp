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

Place::Place(std::string_view text) {
  text = trimmed(text);
  const size_t colon = text.rfind(':');
  const bool has_lines = colon != std::string_view::npos && text.find("::") != colon - 1;
  if (has_lines) {
    lines_ = within("the line", [&] { return parse_numbers(text.substr(colon + 1)); });
    text = text.substr(0, colon);
  }
  if (text.starts_with("./")) text.remove_prefix(2);
  if (text.ends_with("()")) text.remove_suffix(2);
  if (text.empty()) throw BadInput("it needs a FUNCTION or a FILE:LINE, as in at=exchange or at=halo.c:42");
  (has_lines || text.find('.') != std::string_view::npos ? file_ : function_) = text;
}

bool Place::is_on(const CallStack& stack) const {
  return std::any_of(stack.begin(), stack.end(), [&](const SourceFrame& frame) {
    return file_.empty() ? is_function(frame.function, function_)
                         : ends_in(frame.file, file_, "/") && lines_.contains(frame.line);
  });
}

}  // namespace gnisim::faults
