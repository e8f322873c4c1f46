// Init, finalize, checkpoint and restart.
#include <dmappx.h>
#include <pmi.h>

#include <cmath>
#include <optional>
#include <string_view>

#include "entry.hpp"

using namespace gnisim::dmapp;

namespace {

constexpr size_t default_heap_bytes = size_t{4} << 30;
constexpr size_t heap_bytes_max = size_t{1} << 43;
constexpr size_t default_lock_count = 128;

std::mutex lifecycle_mutex;
// Users are counted, because several libraries of one program may each start and end DMAPP.
int users = 0;

// Reads a number with an optional K, M, G or T, as in 300M or 1.5GiB.
std::optional<size_t> parse_size(const char* text) {
  char* rest = nullptr;
  double size = std::strtod(text, &rest);
  std::string unit;
  for (const char letter : std::string_view(rest)) {
    if (letter != ' ') unit += static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  if (const size_t power = unit.empty() ? std::string::npos : std::string_view("KMGT").find(unit[0]);
      power != std::string::npos) {
    size = std::ldexp(size, 10 * (static_cast<int>(power) + 1));
    unit.erase(0, unit.starts_with(unit.substr(0, 1) + "IB") ? 2 : 1);
  }
  const bool is_size = rest != text && (unit.empty() || unit == "B") && size >= 0 &&
                       size <= static_cast<double>(heap_bytes_max);
  return is_size ? std::optional(static_cast<size_t>(size)) : std::nullopt;
}

dmapp_return_t read_setting(const char* call, const char* variable, size_t least, size_t most,
                            const char* expected, size_t& value) {
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return DMAPP_RC_SUCCESS;
  const auto parsed = parse_size(text);
  if (!parsed || *parsed < least || *parsed > most)
    return reject_loudly(call, DMAPP_RC_INVALID_PARAM, "%s is '%s', not %s", variable, text, expected);
  value = *parsed;
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t start(const char* call, dmapp_rma_attrs_ext_t& attributes,
                     const size_t* wanted_heap_bytes = nullptr) {
  size_t heap_bytes = wanted_heap_bytes != nullptr ? *wanted_heap_bytes : default_heap_bytes;
  if (heap_bytes > heap_bytes_max)
    return reject_loudly(call, DMAPP_RC_INVALID_PARAM, "the symmetric heap can have up to 8T, not %zu bytes",
                         heap_bytes);
  size_t lock_count = default_lock_count;
  dmapp_return_t result = Attributes::check(call, attributes);
  if (result == DMAPP_RC_SUCCESS && wanted_heap_bytes == nullptr)
    result = read_setting(call, "XT_SYMMETRIC_HEAP_SIZE", 0, heap_bytes_max,
                          "a size such as 300M or 2G, up to 8T", heap_bytes);
  if (result == DMAPP_RC_SUCCESS)
    result = read_setting(call, "DMAPP_MAX_LOCKS", 1, locks_max, "a number from 1 to 1023", lock_count);
  if (result != DMAPP_RC_SUCCESS) return result;

  const std::lock_guard lock(lifecycle_mutex);
  if (users == 0) {
    int spawned = 0;
    if (PMI_Init(&spawned) != PMI_SUCCESS)
      return reject(call, DMAPP_RC_RESOURCE_ERROR, "this process cannot join a job");
    try {
      const LibraryMark mark;
      Runtime::current = new Runtime(
          attributes, heap_bytes / Heap::overhead * Heap::overhead + 2 * Heap::overhead, lock_count);
    } catch (const std::exception& error) {
      PMI_Finalize();
      return reject_loudly(call, DMAPP_RC_RESOURCE_ERROR, "%s", error.what());
    }
  }
  ++users;
  attributes = Runtime::get()->attributes.current();
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t finish(const char* call, Runtime& runtime) {
  runtime.progress.wait_until([&] { return runtime.transport.is_idle(); });
  const std::lock_guard lock(lifecycle_mutex);
  if (--users != 0) return DMAPP_RC_SUCCESS;
  runtime.unsynced.close();
  gnisim_symmetric_call("dmapp_finalize");
  bool are_all_here = runtime.progress.barrier(call);
  runtime.queue.stop();
  runtime.progress.wait_until([&] { return runtime.transport.is_idle(); });
  // The second barrier keeps each PE's memory in place while a peer still writes to it.
  are_all_here = are_all_here && runtime.progress.barrier(call);
  const bool has_failure = runtime.implicit.failed || runtime.syncids.has_failure();
  const LibraryMark mark;
  delete Runtime::current.exchange(nullptr);
  PMI_Finalize();
  if (!are_all_here) return reject(call, DMAPP_RC_TRANSACTION_ERROR, "a PE has ended without this call");
  // A failure is always written out, because few programs look at what this call returns.
  return has_failure ? reject_loudly(call, DMAPP_RC_TRANSACTION_ERROR,
                                     "a request that was never waited for has failed")
                     : DMAPP_RC_SUCCESS;
}

}  // namespace

dmapp_return_t dmapp_init_ext(dmapp_rma_attrs_ext_t* requested_attrs, dmapp_rma_attrs_ext_t* actual_attrs) {
  GNISIM_MAY_REFUSE();
  dmapp_rma_attrs_ext_t attributes = requested_attrs != nullptr ? *requested_attrs : Attributes::defaults();
  const dmapp_return_t result = guarded(__func__, [&] { return start("dmapp_init_ext", attributes); });
  if (result == DMAPP_RC_SUCCESS && actual_attrs != nullptr) *actual_attrs = attributes;
  return result;
}

dmapp_return_t dmapp_init(dmapp_rma_attrs_t* requested_attrs, dmapp_rma_attrs_t* actual_attrs) {
  GNISIM_MAY_REFUSE();
  dmapp_rma_attrs_ext_t attributes =
      requested_attrs != nullptr ? extended(*requested_attrs) : Attributes::defaults();
  const dmapp_return_t result = guarded(__func__, [&] { return start("dmapp_init", attributes); });
  if (result == DMAPP_RC_SUCCESS && actual_attrs != nullptr) *actual_attrs = plain(attributes);
  return result;
}

dmapp_return_t dmapp_initialized(int* flag) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(flag);
  *flag = Runtime::get() != nullptr ? 1 : 0;
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t dmapp_finalize() { return with_runtime(__func__, finish); }

dmapp_return_t dmappx_init(const char* call, const size_t* heap_bytes) {
  dmapp_rma_attrs_ext_t attributes = Attributes::defaults();
  return guarded(call, [&] { return start(call, attributes, heap_bytes); });
}

dmapp_return_t dmappx_finalize(const char* call) {
  return for_runtime(call, [=](Runtime& runtime) { return finish(call, runtime); });
}

uint32_t dmappx_node_of(dmapp_pe_t pe) {
  const Runtime* runtime = Runtime::get();
  return runtime != nullptr && runtime->network.check_pe(__func__, pe) == DMAPP_RC_SUCCESS
             ? runtime->network.peer(pe).nic_address
             : UINT32_MAX;
}

dmapp_return_t dmapp_get_jobinfo(dmapp_jobinfo_t* info) {
  GNISIM_REQUIRE(info);
  return with_runtime(__func__, [&](const char* /*call*/, const Runtime& runtime) {
    *info = runtime.network.job();
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmapp_checkpoint() {
  return with_runtime(__func__, [](const char* call, Runtime& runtime) {
    runtime.progress.advance();
    if (!runtime.transport.is_idle() || !runtime.syncids.all_retired() || runtime.psets.any_busy()) {
      return reject(call, DMAPP_RC_NOT_DONE, "requests or collectives are outstanding; wait for them first");
    }
    const gni_return_t result = GNI_CdmCheckpoint(runtime.network.handle());
    if (result == GNI_RC_INVALID_STATE)
      return reject(call, DMAPP_RC_INVALID_PARAM, "DMAPP is checkpointed already");
    return result == GNI_RC_SUCCESS ? DMAPP_RC_SUCCESS : reject_ugni(call, result);
  });
}

dmapp_return_t dmapp_restart(uint32_t /*restart_modes*/) {
  return with_runtime(__func__, [](const char* call, const Runtime& runtime) {
    const gni_return_t result = GNI_CdmResume(runtime.network.handle());
    if (result == GNI_RC_INVALID_STATE)
      return reject(call, DMAPP_RC_INVALID_PARAM, "DMAPP is not checkpointed");
    return result == GNI_RC_SUCCESS ? DMAPP_RC_SUCCESS : reject_ugni(call, result);
  });
}
