#include "job.hpp"

#include <link.h>

#include <array>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <span>
#include <string_view>

namespace gnisim::shmem {
namespace {

constexpr uint64_t in_heap = uint64_t{1} << 62;
constexpr uint64_t in_data = uint64_t{1} << 61;

std::string line_for(std::string_view call, std::string_view cause) {
  return std::string(plain_name(call)).append(": ").append(cause);
}

}  // namespace

void end_job(const char* call, const char* format, ...) {
  std::array<char, 512> cause{};
  va_list values;
  va_start(values, format);
  vsnprintf(cause.data(), cause.size(), format, values);
  va_end(values);
  gnisim_abort_for_misuse(line_for(call, cause.data()).c_str());
}

void end_job_out_of_stage(const char* call) {
  end_job(call, job.stage == Job::Stage::before ? "SHMEM has not been started; call shmem_init first"
                                                : "SHMEM has ended with shmem_finalize");
}

void end_job_for_code(const char* call, dmapp_return_t code) {
  if (code == DMAPP_RC_TRANSACTION_ERROR && gnisim_losses() != 0)
    end_job_for_failure(call, "a PE has ended, and SHMEM cannot go on without it");
  const char* name = nullptr;
  dmapp_explain_error(code, &name);
  const char* hint = gnisim_explaining() != 0 ? "" : "; run with --explain for the cause";
  end_job_for_failure(call, (std::string("DMAPP gave ") + name + hint).c_str());
}

void end_job_for_address(const char* call, const char* parameter, const void* address, size_t bytes) {
  require_running(call);
  std::array<char, 256> cause{};
  if (const dmapp_seg_desc_t* segment = find_segment(address, 1)) {
    snprintf(cause.data(), cause.size(), "%s (%p) is symmetric, but its %zu bytes reach beyond the %s",
             parameter, address, bytes, segment == &job.heap ? "symmetric heap" : "executable's static data");
  } else {
    snprintf(cause.data(), cause.size(), "%s (%p) is not symmetric: %s", parameter, address,
             is_constant(address, 1)
                 ? "it is a constant, which can only be read"
                 : "it lies neither in the symmetric heap nor in the executable's static data");
  }
  gnisim_report("not-symmetric", cause.data(), nullptr);
  end_job(call, "%s", cause.data());
}

void end_job_for_failure(const char* call, const char* cause) {
  gnisim_abort(1, line_for(call, cause).c_str());
}

size_t span_of(const char* call, const char* stride_name, size_t nelems, ptrdiff_t stride, size_t element) {
  if (stride < 1) end_job(call, "the stride %s is %td, not 1 or more", stride_name, stride);
  if (bytes_of(call, nelems, element) == 0) return 0;
  ptrdiff_t last = 0;
  if (__builtin_mul_overflow(nelems - 1, stride, &last) || __builtin_mul_overflow(last, element, &last))
    end_job(call, "the stride %s is %td, so %zu elements reach beyond any memory", stride_name, stride,
            nelems);
  return static_cast<size_t>(last) + element;
}

bool is_constant(const void* address, size_t bytes) {
  struct Range {
    uintptr_t start;
    size_t bytes;
  } range{address_of(address), bytes};
  // The executable comes first, and the search ends with it.
  const auto look = [](dl_phdr_info* executable, size_t /*size*/, void* argument) {
    const Range& wanted = *static_cast<Range*>(argument);
    for (const auto& header : std::span(executable->dlpi_phdr, executable->dlpi_phnum)) {
      const bool is_read_only =
          header.p_type == PT_GNU_RELRO || (header.p_type == PT_LOAD && (header.p_flags & PF_W) == 0);
      if (is_read_only && wanted.bytes <= header.p_memsz &&
          wanted.start - executable->dlpi_addr - header.p_vaddr <= header.p_memsz - wanted.bytes)
        return 1;
    }
    return -1;
  };
  return dl_iterate_phdr(look, &range) == 1;
}

uint64_t symmetric_name(const void* address) {
  const dmapp_seg_desc_t* segment = find_segment(address, 1);
  if (segment == nullptr) return 0;
  return (segment == &job.heap ? in_heap : in_data) | (address_of(address) - address_of(segment->addr));
}

std::string describe_name(uint64_t name) {
  if (name == 0) return "none";
  std::array<char, 32> text{};
  snprintf(text.data(), text.size(), "%s+%#" PRIx64, (name & in_heap) != 0 ? "heap" : "static",
           name % in_data);
  return text.data();
}

}  // namespace gnisim::shmem
