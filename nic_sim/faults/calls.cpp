#include "nic_sim/faults/calls.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>

namespace gnisim::faults {
namespace {

// The build lists failing_calls, gni_codes and dmapp_codes from the installed headers.
#include "interface_names.inc"

// SHMEM's routines fail with no code of their own, so they take DMAPP's.
bool is_of_dmapp(std::string_view call) { return !call.starts_with("GNI_"); }

// By their numbers.
std::span<const std::string_view> codes_of(std::string_view call) {
  return is_of_dmapp(call) ? std::span<const std::string_view>(dmapp_codes) : gni_codes;
}

Calls calls_named(std::string_view name) {
  if (lower_case(name).starts_with("pmi"))
    throw BadInput(in_quotes(name) + " cannot be refused; only those of uGNI, DMAPP and SHMEM can");
  if (name.find('*') == std::string_view::npos)
    return {failing_calls.at(parse_choice(name, failing_calls, "function"))};
  Calls calls;
  std::copy_if(failing_calls.begin(), failing_calls.end(), std::back_inserter(calls),
               [pattern = std::string(name)](std::string_view call) {
                 return fnmatch(pattern.c_str(), std::string(call).c_str(), FNM_CASEFOLD) == 0;
               });
  if (calls.empty()) throw BadInput("no function that can fail has a name like " + in_quotes(name));
  return calls;
}

}  // namespace

Calls parse_calls(std::string_view text) {
  std::set<std::string_view> all;
  for (const std::string_view name : split(text, ',')) {
    const Calls calls = calls_named(trimmed(name));
    all.insert(calls.begin(), calls.end());
  }
  return {all.begin(), all.end()};
}

std::string format_calls(const Calls& calls) {
  static const Calls all = parse_calls("*");
  if (calls == all) return "*";
  std::string text;
  for (const std::string_view call : calls) text.append(text.empty() ? "" : ",").append(call);
  return text;
}

const Calls& calls_with_shortages() {
  static const Calls calls = parse_calls(
      "GNI_CdmAttach, GNI_CqCreate, GNI_EpCreate, GNI_CeCreate, GNI_CompChanCreate, GNI_SetMddResources,"
      "GNI_MemRegister*, GNI_PostFma, GNI_PostRdma, GNI_PostCqWrite, GNI_CtPost*, GNI_SmsgSend*,"
      "GNI_EpPostData, GNI_EpPostDataWId, GNI_MsgqInit, GNI_MsgqSend, GNI_DqueueInit, GNI_DqueuePut,"
      "dmapp_init, dmapp_init_ext, dmapp_sheap_*alloc, dmapp_mem_register, dmapp_*put*, dmapp_get,"
      "dmapp_get_nb*, dmapp_i*get*, dmapp_gather*, dmapp_scatter*, dmapp_a*_qw*, dmapp_c_pset_create,"
      "dmapp_lock_acquire, dmapp_queue_attach, sh*");
  return calls;
}

std::string_view parse_code(const Calls& calls, std::string_view text) {
  std::string_view name;
  for (const std::string_view call : calls) {
    const std::string_view prefix = is_of_dmapp(call) ? "dmapp_rc_" : "gni_rc_";
    const std::string_view bare = text.substr(lower_case(text).starts_with(prefix) ? prefix.size() : 0);
    if (lower_case(bare) == "success")
      throw BadInput("a refused call has done nothing, so it cannot give SUCCESS");
    const auto failures = codes_of(call).subspan(1);
    name = failures[parse_choice(bare, failures, is_of_dmapp(call) ? "DMAPP code" : "uGNI code")];
  }
  return name;
}

uint32_t code_of(std::string_view call, std::string_view name) {
  // For a send, ERROR_RESOURCE would say that the message is too long.
  const bool lacks_credit = call.starts_with("GNI_SmsgSend") || call == "GNI_MsgqSend";
  if (name.empty())
    name = is_of_dmapp(call) ? "RESOURCE_ERROR" : (lacks_credit ? "NOT_DONE" : "ERROR_RESOURCE");
  const auto codes = codes_of(call);
  return static_cast<uint32_t>(std::find(codes.begin(), codes.end(), name) - codes.begin());
}

}  // namespace gnisim::faults
