// What all of libsma knows: this PE, the symmetric memory, and how a misuse ends the job.
//
// A symmetric object lies in the heap, which has one address on all PEs, or in the executable's static data,
// which DMAPP translates by its offset. SHMEM's routines give no errors, so whatever is wrong ends the job
// with a message that names the call and the argument.
#pragma once

#define SHMEM_NO_GENERIC_NAMES
#include <dmappx.h>
#include <gnisim.h>
#include <pshmem.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "ugni/conduit/entry.hpp"

namespace gnisim::shmem {

struct Job {
  enum class Stage : uint8_t { before, running, after };

  Stage stage = Stage::before;
  bool is_checking = false;
  int pe = -1;
  int pes = 0;
  // Both are empty unless SHMEM runs.
  dmapp_seg_desc_t heap{};
  dmapp_seg_desc_t data{};
  // For the transfers of collectives and locks.
  dmappx_stream_t own_stream = nullptr;
};

[[gnu::visibility("hidden")]] inline constinit Job job;

// Without the underscore that Fortran's routines end in.
inline std::string_view plain_name(std::string_view call) {
  return call.substr(0, call.find_last_not_of('_') + 1);
}

[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] void end_job(const char* call, const char* format, ...);
[[noreturn, gnu::cold]] void end_job_out_of_stage(const char* call);
[[noreturn, gnu::cold]] void end_job_for_code(const char* call, dmapp_return_t code);
[[noreturn, gnu::cold]] void end_job_for_address(const char* call, const char* parameter, const void* address,
                                                 size_t bytes);
// For what is not the program's fault. It is a dmappx_failure_handler_t.
[[noreturn]] void end_job_for_failure(const char* call, const char* cause);

inline void require_running(const char* call) {
  if (job.stage != Job::Stage::running) [[unlikely]]
    end_job_out_of_stage(call);
}

inline void require_success(const char* call, dmapp_return_t code) {
  if (code != DMAPP_RC_SUCCESS) [[unlikely]]
    end_job_for_code(call, code);
}

inline void require_pointer(const char* call, const char* parameter, const void* pointer) {
  if (pointer == nullptr) [[unlikely]]
    end_job(call, "%s is NULL", parameter);
}

inline uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

inline void require_alignment(const char* call, const char* parameter, const void* word, size_t bytes) {
  if ((address_of(word) & (bytes - 1)) != 0) [[unlikely]]
    end_job(call, "%s (%p) is not aligned to its %zu bytes", parameter, word, bytes);
}

// A negative count shows as such.
inline size_t bytes_of(const char* call, size_t nelems, size_t element) {
  ptrdiff_t bytes = 0;
  if (__builtin_mul_overflow(nelems, element, &bytes)) [[unlikely]]
    end_job(call, "nelems is %td, which no memory holds", static_cast<ptrdiff_t>(nelems));
  return static_cast<size_t>(bytes);
}

// From the first of `nelems` elements to the end of the last.
size_t span_of(const char* call, const char* stride_name, size_t nelems, ptrdiff_t stride, size_t element);

inline bool holds(const dmapp_seg_desc_t& segment, const void* address, size_t bytes) {
  return bytes <= segment.len && address_of(address) - address_of(segment.addr) <= segment.len - bytes;
}

// Null if the bytes are not symmetric.
inline const dmapp_seg_desc_t* find_segment(const void* address, size_t bytes) {
  return holds(job.heap, address, bytes) ? &job.heap
                                         : (holds(job.data, address, bytes) ? &job.data : nullptr);
}

inline const dmapp_seg_desc_t* segment_of(const char* call, const char* parameter, const void* address,
                                          size_t bytes) {
  const dmapp_seg_desc_t* segment = find_segment(address, bytes);
  if (segment == nullptr) [[unlikely]]
    end_job_for_address(call, parameter, address, bytes);
  return segment;
}

// Whether they are among the executable's constants. Those are alike on all PEs, so a PE may read its own.
bool is_constant(const void* address, size_t bytes);

// Null for a constant.
inline const dmapp_seg_desc_t* segment_to_read(const char* call, const void* source, size_t bytes) {
  const dmapp_seg_desc_t* segment = find_segment(source, bytes);
  if (segment == nullptr && !is_constant(source, bytes)) [[unlikely]]
    end_job_for_address(call, "source", source, bytes);
  return segment;
}

// A number for a symmetric address that is the same on all PEs. It is 0 for any other.
uint64_t symmetric_name(const void* address);
// As in "heap+0x40".
std::string describe_name(uint64_t name);

}  // namespace gnisim::shmem
