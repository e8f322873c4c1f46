#include "setup.hpp"

#include <unistd.h>

#include <cctype>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string_view>

#include "contexts.hpp"
#include "teams.hpp"

// Flushes all of gfortran's units, in a program that has it.
extern "C" [[gnu::weak]] void _gfortran_flush_i4(int* unit);

namespace gnisim::shmem {
namespace {

struct Setting {
  std::string variable;
  const char* value;
};

// Each has an older spelling, which yields.
std::optional<Setting> find_setting(const char* name) {
  for (const std::string prefix : {"SHMEM_", "SMA_"}) {
    const char* value = std::getenv((prefix + name).c_str());
    if (value != nullptr && *value != '\0') return Setting{prefix + name, value};
  }
  return std::nullopt;
}

std::optional<size_t> parse_heap_size(const char* text) {
  char* end = nullptr;
  double bytes = std::strtod(text, &end);
  std::string_view unit = end;
  unit.remove_prefix(std::min(unit.find_first_not_of(" \t\r"), unit.size()));
  const size_t power =
      unit.empty() ? 0 : std::string_view("BKMGT").find(static_cast<char>(std::toupper(unit[0])));
  if (end == text || power == std::string_view::npos) return std::nullopt;
  bytes = std::ceil(std::ldexp(bytes, 10 * static_cast<int>(power)));
  return bytes >= 0 && bytes < 0x1p63 ? std::optional(static_cast<size_t>(bytes)) : std::nullopt;
}

void tell_of_settings() {
  if (job.pe == 0 && (find_setting("VERSION") || find_setting("INFO")))
    std::printf("OpenSHMEM %d.%d of %s %s\n", SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION, SHMEM_VENDOR_STRING,
                GNISIM_VERSION);
  if (job.pe == 0 && find_setting("INFO"))
    std::printf(
        "SHMEM_SYMMETRIC_SIZE  The least size of the symmetric heap, as in 300M or 1.5G. It has %zu bytes\n"
        "SHMEM_VERSION         Prints the version\n"
        "SHMEM_INFO            Prints this\n"
        "SHMEM_DEBUG           Each PE says where its symmetric memory lies\n",
        job.heap.len);
  if (!find_setting("DEBUG")) return;
  std::array<char, 160> text{};
  snprintf(text.data(), text.size(), "the symmetric heap has %zu bytes at %p, and the static data %zu at %p",
           job.heap.len, job.heap.addr, job.data.len, job.data.addr);
  gnisim_say(text.data());
}

// The process that has begun to exit with status 0 while SHMEM ran.
pid_t exiting_process = 0;

void meet_at_end(const char* call) {
  quiet_all_contexts(call);
  if (exiting_process == 0) Collective({call, world()}, {}).enter();
}

// A PE that fails must not wait for the others, and a child of it has no part in the job's end. SHMEM goes on
// running, since the program's own exit handlers and destructors may come later, and use it or finalize it.
extern "C" void shmem_finalize_at_exit(int status, void* process) {
  if (status != 0 || job.stage != Job::Stage::running ||
      address_of(process) != static_cast<uintptr_t>(getpid()))
    return;
  meet_at_end("shmem_finalize");
  exiting_process = getpid();
}

// After the program's destructors and before libugni's, also in a static program.
extern "C" [[gnu::destructor(102)]] void shmem_finalize_at_unload() {
  if (job.stage == Job::Stage::running && exiting_process == getpid()) finalize("shmem_finalize");
}

bool try_to_initialize(const char* call) {
  if (job.stage == Job::Stage::running) end_job(call, "SHMEM runs already");
  if (job.stage == Job::Stage::after) end_job(call, "SHMEM cannot be started again after shmem_finalize");
  std::optional<size_t> heap_bytes;
  if (const auto setting = find_setting("SYMMETRIC_SIZE");
      setting && !(heap_bytes = parse_heap_size(setting->value))) {
    gnisim_say((setting->variable + " is '" + setting->value + "', not a size such as 300M or 1.5G").c_str());
    return false;
  }
  if (dmappx_init(call, heap_bytes ? &*heap_bytes : nullptr) != DMAPP_RC_SUCCESS) return false;
  dmapp_jobinfo_t info{};
  require_success(call, dmapp_get_jobinfo(&info));
  job = {Job::Stage::running, gnisim_checking() != 0, info.pe, info.npes, info.sheap_seg, info.data_seg};
  require_success(call, dmappx_stream_create(DMAPPX_STREAM_INTERNAL, end_job_for_failure, &job.own_stream));
  open_teams();
  open_contexts(call, world());
  on_exit(shmem_finalize_at_exit, reinterpret_cast<void*>(static_cast<uintptr_t>(getpid())));
  tell_of_settings();
  return true;
}

}  // namespace

void initialize(const char* call, bool may_repeat) {
  if (may_repeat && job.stage == Job::Stage::running) return;
  if (!try_to_initialize(call)) end_job_for_failure(call, "SHMEM cannot start");
}

void finalize(const char* call) {
  require_running(call);
  meet_at_end(call);
  close_contexts(call);
  close_teams();
  require_success(call, dmappx_stream_destroy(call, job.own_stream));
  job = {Job::Stage::after, false, job.pe, job.pes};
  require_success(call, dmappx_finalize(call));
}

// Programs still ask after shmem_finalize, to print their results.
int own_pe(const char* call) {
  if (job.stage == Job::Stage::before) end_job_out_of_stage(call);
  return job.pe;
}

int pe_count(const char* call) {
  own_pe(call);
  return job.pes;
}

}  // namespace gnisim::shmem

using namespace gnisim::shmem;

GNISIM_ROUTINE(void, shmem_init, ()) { initialize(GNISIM_CALL); }
GNISIM_ROUTINE(void, start_pes, (int /*npes*/)) { initialize(GNISIM_CALL, true); }
GNISIM_ROUTINE(void, shmem_finalize, ()) { finalize(GNISIM_CALL); }

GNISIM_ROUTINE(int, shmem_init_thread, (int requested, int* provided)) {
  if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE)
    end_job(GNISIM_CALL, "requested is %d, which is none of the SHMEM_THREAD_ constants", requested);
  if (gnisim_refusal(GNISIM_CALL, -1, 0) != 0 || !try_to_initialize(GNISIM_CALL)) return -1;
  if (provided != nullptr) *provided = SHMEM_THREAD_MULTIPLE;
  return 0;
}

GNISIM_ROUTINE(void, shmem_query_thread, (int* provided)) {
  require_pointer(GNISIM_CALL, "provided", provided);
  *provided = SHMEM_THREAD_MULTIPLE;
}

GNISIM_ROUTINE(void, shmem_global_exit, (int status)) {
  if (_gfortran_flush_i4 != nullptr) _gfortran_flush_i4(nullptr);
  const std::string reason = "shmem_global_exit ends the job with status " + std::to_string(status);
  gnisim_abort(status, status != 0 ? reason.c_str() : nullptr);
}

GNISIM_ROUTINE(int, shmem_my_pe, ()) { return own_pe(GNISIM_CALL); }
GNISIM_ROUTINE(int, _my_pe, ()) { return own_pe(GNISIM_CALL); }
GNISIM_ROUTINE(int, shmem_n_pes, ()) { return pe_count(GNISIM_CALL); }
GNISIM_ROUTINE(int, _num_pes, ()) { return pe_count(GNISIM_CALL); }
// No header declares these two, since programs have variables of these names.
GNISIM_ROUTINE(int, my_pe, ()) { return own_pe(GNISIM_CALL); }
GNISIM_ROUTINE(int, num_pes, ()) { return pe_count(GNISIM_CALL); }

GNISIM_ROUTINE(void, shmem_info_get_version, (int* major, int* minor)) {
  require_pointer(GNISIM_CALL, "major", major);
  require_pointer(GNISIM_CALL, "minor", minor);
  *major = SHMEM_MAJOR_VERSION;
  *minor = SHMEM_MINOR_VERSION;
}

GNISIM_ROUTINE(void, shmem_info_get_name, (char* name)) {
  require_pointer(GNISIM_CALL, "name", name);
  std::memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

GNISIM_ROUTINE(int, shmem_pe_accessible, (int pe)) { return pe >= 0 && pe < pe_count(GNISIM_CALL) ? 1 : 0; }

GNISIM_ROUTINE(int, shmem_addr_accessible, (const void* addr, int pe)) {
  return pe >= 0 && pe < pe_count(GNISIM_CALL) && find_segment(addr, 1) != nullptr ? 1 : 0;
}

// Loads and stores to another PE would bypass the NIC, and with it rules, replay and the checker.
GNISIM_ROUTINE(void*, shmem_ptr, (const void* dest, int pe)) {
  return pe == own_pe(GNISIM_CALL) && find_segment(dest, 1) != nullptr ? const_cast<void*>(dest) : nullptr;
}

// The standard gives these nothing to do: profilers replace the first, and caches are coherent.
GNISIM_ROUTINE(void, shmem_pcontrol, (int /*level*/, ...)) {}
GNISIM_ROUTINE(void, shmem_clear_cache_inv, ()) {}
GNISIM_ROUTINE(void, shmem_set_cache_inv, ()) {}
GNISIM_ROUTINE(void, shmem_udcflush, ()) {}
GNISIM_ROUTINE(void, shmem_clear_cache_line_inv, (void* /*dest*/)) {}
GNISIM_ROUTINE(void, shmem_set_cache_line_inv, (void* /*dest*/)) {}
GNISIM_ROUTINE(void, shmem_udcflush_line, (void* /*dest*/)) {}
