#include "nic_sim/model/call_stack.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace gnisim {
namespace {

constexpr size_t chain_frames_max = 8;

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool fits_in_rule(const std::string& place) {
  return std::all_of(place.begin(), place.end(), [](unsigned char letter) {
    return letter > ' ' && letter != '=' && letter != '<' && letter != '>';
  });
}

}  // namespace

bool is_program(const SourceFrame& frame) {
  const bool is_system = frame.module.starts_with("/lib") || frame.module.starts_with("/usr/lib") ||
                         !frame.module.starts_with('/');
  return !frame.is_ours && !is_system;
}

void name_call(CallStack& stack, const std::string& name) {
  auto call =
      std::find_if(stack.begin(), stack.end(), [&](const auto& frame) { return frame.function == name; });
  if (call == stack.end())
    call = std::find_if(stack.begin(), stack.end(), [](const SourceFrame& frame) { return !frame.is_ours; });
  if (call == stack.end()) return;
  call->function = name;
  call->is_ours = true;
  stack.erase(stack.begin(), call);
}

std::string place_of(const SourceFrame& frame) {
  if (!frame.file.empty()) return base_name(frame.file) + ':' + std::to_string(frame.line);
  std::array<char, 16> digits{};
  return base_name(frame.module) + "+0x" +
         std::string(digits.begin(), std::to_chars(digits.begin(), digits.end(), frame.offset, 16).ptr);
}

std::string describe(const SourceFrame& frame) {
  if (frame.function.empty()) return place_of(frame);
  return frame.function + " (" + (is_program(frame) ? place_of(frame) : base_name(frame.module)) + ')';
}

std::string where_in(const CallStack& stack) {
  constexpr size_t frames_max = 3;
  std::string text;
  size_t frames = 0;
  for (const SourceFrame& frame : stack) {
    if (!is_program(frame) || frame.function == "_start") continue;
    text += (text.empty() ? " at " : ", by ") + describe(frame);
    if (++frames == frames_max || frame.function == "main") break;
  }
  return text;
}

std::string short_form_of_chain(std::string_view chain) {
  const size_t first_end = chain.find('<');
  if (first_end == std::string_view::npos) return std::string(chain);
  const std::string_view rest = chain.substr(first_end + 1);
  return std::string(chain.substr(0, first_end)) + " from " + std::string(rest.substr(0, rest.find('<')));
}

Site::Site(const CallStack& whole, uint32_t its_number) : stack(whole), number(its_number) {
  size_t chained = 0;
  for (const SourceFrame& frame : whole) {
    if (frame.is_ours && callers.empty()) call = frame.function;
    if (!is_program(frame)) continue;
    callers.push_back(frame);
    if (const std::string link = place_of(frame); fits_in_rule(link) && ++chained <= chain_frames_max)
      chain += (chain.empty() ? "" : "<") + link;
    if (frame.function == "main") break;
  }
  place = callers.empty() ? "an unknown place" : place_of(callers.front());
}

}  // namespace gnisim
