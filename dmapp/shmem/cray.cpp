// Cray's own routines that belong to no family. Each has the spellings shmem_ and shmemx_.
#include <vector>

#include "atomics.hpp"
#include "blocks.hpp"

using namespace gnisim::shmem;

namespace {

std::vector<int> pes_on_own_node(const char* call) {
  require_running(call);
  std::vector<int> pes;
  for (int pe = 0; pe < job.pes; ++pe) {
    if (dmappx_node_of(pe) == dmappx_node_of(job.pe)) pes.push_back(pe);
  }
  return pes;
}

void list_local_pes(const char* call, int* pes, int count) {
  const std::vector<int> all = pes_on_own_node(call);
  if (count < 0) end_job(call, "count is %d", count);
  if (count != 0) require_pointer(call, "pes", pes);
  std::copy_n(all.begin(), std::min<size_t>(count, all.size()), pes);
}

// An event is one flag for the whole job, so one PE's copy of the word holds it.
constexpr int event_home = 0;

Call event_call(const char* name, const long* event) {
  segment_of(name, "event", event, sizeof *event);
  return {name, SHMEM_CTX_DEFAULT, sizeof *event};
}

void change_event(const Call& call, long* event, long value) {
  quiet(call);
  amo_swap(call, event, value, event_home);
}

int is_event_set(const Call& call, const long* event) {
  const int is_set = amo_fetch(call, event, event_home) != 0 ? 1 : 0;
  require_success(call.name, dmappx_note_poll(call.name, is_set));
  return is_set;
}

void await_event(const Call& call, const long* event) {
  while (is_event_set(call, event) == 0) {
  }
}

}  // namespace

#define GNISIM_CRAY_ROUTINE(result, rest, parameters, ...)                \
  GNISIM_ROUTINE(result, shmem##rest, parameters) { return __VA_ARGS__; } \
  GNISIM_ROUTINE(result, shmemx##rest, parameters) { return __VA_ARGS__; }

// Any thread may call at any time, and the whole PE's fence and quiet serve for a thread's.
GNISIM_CRAY_ROUTINE(void, _thread_register, (), require_running(GNISIM_CALL))
GNISIM_CRAY_ROUTINE(void, _thread_unregister, (), void())
GNISIM_CRAY_ROUTINE(void, _thread_fence, (), fence({GNISIM_CALL}))
GNISIM_CRAY_ROUTINE(void, _thread_quiet, (), quiet({GNISIM_CALL}))
GNISIM_ROUTINE(void, shmemx_local_complete, ()) { quiet({GNISIM_CALL}); }

GNISIM_CRAY_ROUTINE(int, _local_npes, (), static_cast<int>(pes_on_own_node(GNISIM_CALL).size()))
GNISIM_CRAY_ROUTINE(void, _local_pes, (int* pes, int count), list_local_pes(GNISIM_CALL, pes, count))

GNISIM_CRAY_ROUTINE(void, _set_event, (long* event), change_event(event_call(GNISIM_CALL, event), event, 1))
GNISIM_CRAY_ROUTINE(void, _clear_event, (long* event), change_event(event_call(GNISIM_CALL, event), event, 0))
GNISIM_CRAY_ROUTINE(int, _test_event, (long* event), is_event_set(event_call(GNISIM_CALL, event), event))
GNISIM_CRAY_ROUTINE(void, _wait_event, (long* event), await_event(event_call(GNISIM_CALL, event), event))

GNISIM_CRAY_ROUTINE(void, _alltoallv,
                    (SHMEM_IN_SET_(void* dest, size_t* dest_offsets, size_t* dest_sizes, const void* source,
                                   size_t* source_offsets, size_t* source_sizes)),
                    exchange_varying(in_active_set(GNISIM_CALL, PE_start, logPE_stride, PE_size, pSync),
                                     {dest, dest_offsets, dest_sizes},
                                     {source, source_offsets, source_sizes}))
