#include "nic_sim/faults/calls.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>

namespace gnisim::faults {
namespace {

struct ReturnCode {
  // Without its prefix.
  std::string_view name;
  int32_t number;
};

// The build lists failing_calls, and each interface's codes but for success, from the installed headers.
#include "interface_names.inc"

struct Interface {
  std::string_view call_prefix;
  const char* noun;
  std::array<std::string_view, 2> code_prefixes;
  std::span<const ReturnCode> codes;
};

// SHMEM's routines fail with no code of their own, so they take DMAPP's.
constexpr auto interfaces = std::to_array<Interface>({
    {"GNI_", "uGNI code", {"gni_rc_"}, gni_codes},
    {"gaspi_", "GASPI code", {"gaspi_err_", "gaspi_"}, gaspi_codes},
    {"", "DMAPP code", {"dmapp_rc_"}, dmapp_codes},
});

const Interface& interface_of(std::string_view call) {
  return *std::ranges::find_if(interfaces,
                               [=](const Interface& each) { return call.starts_with(each.call_prefix); });
}

bool is_of_gaspi(std::string_view call) { return call.starts_with("gaspi_"); }

// What the call gives when it has run out of something.
std::string_view shortage_of(std::string_view call) {
  constexpr auto shortages = std::to_array<std::pair<const char*, std::string_view>>({
      // For a send, ERROR_RESOURCE would say that the message is too long.
      {"GNI_SmsgSend*", "NOT_DONE"},
      {"GNI_MsgqSend", "NOT_DONE"},
      {"GNI_*", "ERROR_RESOURCE"},
      {"gaspi_write*", "QUEUE_FULL"},
      {"gaspi_read*", "QUEUE_FULL"},
      {"gaspi_notify", "QUEUE_FULL"},
      {"gaspi_segment_alloc", "MEMALLOC"},
      {"gaspi_segment_create", "MEMALLOC"},
      {"gaspi_*", "ERROR"},
      {"*", "RESOURCE_ERROR"},
  });
  return std::ranges::find_if(shortages,
                              [name = std::string(call)](const auto& each) {
                                return fnmatch(each.first, name.c_str(), 0) == 0;
                              })
      ->second;
}

Calls calls_named(std::string_view name) {
  if (lower_case(name).starts_with("pmi") || lower_case(name).starts_with("bg"))
    throw BadInput(in_quotes(name) + " cannot be refused; only those of uGNI, DMAPP, SHMEM and GASPI can");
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
      "dmapp_lock_acquire, dmapp_queue_attach, sh*, gaspi_proc_init, gaspi_segment_alloc,"
      "gaspi_segment_create, gaspi_segment_bind, gaspi_segment_use, gaspi_queue_create, gaspi_group_create,"
      "gaspi_write*, gaspi_read*, gaspi_notify");
  return calls;
}

std::string_view parse_code(const Calls& calls, std::string_view text) {
  std::string_view name;
  for (const std::string_view call : calls) {
    const Interface& interface = interface_of(call);
    // GASPI has no code in common with the others. Beside them its calls give their usual ones.
    if (is_of_gaspi(call) && !std::ranges::all_of(calls, is_of_gaspi)) continue;
    const auto prefix = std::ranges::find_if(
        interface.code_prefixes, [&](std::string_view each) { return lower_case(text).starts_with(each); });
    const std::string_view bare = text.substr(prefix != interface.code_prefixes.end() ? prefix->size() : 0);
    if (lower_case(bare) == "success")
      throw BadInput("a refused call has done nothing, so it cannot give SUCCESS");
    std::vector<std::string_view> failures;
    for (const ReturnCode& code : interface.codes) failures.push_back(code.name);
    name = failures[parse_choice(bare, failures, interface.noun)];
  }
  return name;
}

uint32_t code_of(std::string_view call, std::string_view name) {
  const auto codes = interface_of(call).codes;
  auto found = std::ranges::find(codes, name, &ReturnCode::name);
  if (found == codes.end()) found = std::ranges::find(codes, shortage_of(call), &ReturnCode::name);
  return static_cast<uint32_t>(found->number);
}

}  // namespace gnisim::faults
