#include "nic_sim/faults/calls.hpp"

#include <array>

namespace gnisim::faults {
namespace {

// The build lists failing_calls, gni_codes and dmapp_codes from the installed headers.
#include "interface_names.inc"

bool is_of_dmapp(std::string_view call) { return call.starts_with("dmapp_"); }

}  // namespace

std::string_view parse_call(std::string_view text) {
  if (lower_case(text).starts_with("pmi"))
    throw BadInput(in_quotes(text) + " cannot be refused; only calls that begin with GNI_ or dmapp_ can");
  return failing_calls.at(parse_choice(text, failing_calls, "function"));
}

uint32_t parse_code(std::string_view call, std::string_view text) {
  const std::string_view prefix = is_of_dmapp(call) ? "dmapp_rc_" : "gni_rc_";
  if (lower_case(text).starts_with(prefix)) text.remove_prefix(prefix.size());
  if (lower_case(text) == "success")
    throw BadInput("a refused call has done nothing, so it cannot give SUCCESS");
  return static_cast<uint32_t>(1 + (is_of_dmapp(call)
                                        ? parse_choice(text, std::span(dmapp_codes).subspan(1), "DMAPP code")
                                        : parse_choice(text, std::span(gni_codes).subspan(1), "uGNI code")));
}

std::string_view name_of_code(std::string_view call, uint32_t code) {
  return is_of_dmapp(call) ? dmapp_codes.at(code) : gni_codes.at(code);
}

uint32_t usual_code(std::string_view call) {
  if (is_of_dmapp(call)) return parse_code(call, "RESOURCE_ERROR");
  // For a send, ERROR_RESOURCE would say that the message is too long.
  const bool lacks_credit = call.starts_with("GNI_SmsgSend") || call == "GNI_MsgqSend";
  return parse_code(call, lacks_credit ? "NOT_DONE" : "ERROR_RESOURCE");
}

}  // namespace gnisim::faults
