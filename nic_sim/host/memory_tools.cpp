#include "nic_sim/host/memory_tools.hpp"

#include <sanitizer/asan_interface.h>
#include <valgrind/memcheck.h>

#include <tuple>

#pragma weak __asan_poison_memory_region
#pragma weak __asan_unpoison_memory_region

extern "C" {
[[gnu::weak]] void __asan_loadN(void* start, long bytes);
[[gnu::weak]] void __asan_storeN(void* start, long bytes);
}

namespace gnisim::memory_tools {

bool is_under_valgrind() { return RUNNING_ON_VALGRIND != 0; }

void mark_defined(const void* start, size_t bytes) {
  std::ignore = VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(start, bytes);
}

void forbid(const void* start, size_t bytes) {
  std::ignore = VALGRIND_MAKE_MEM_NOACCESS(start, bytes);
  if (__asan_poison_memory_region != nullptr) __asan_poison_memory_region(start, bytes);
}

void allow(const void* start, size_t bytes) {
  std::ignore = VALGRIND_MAKE_MEM_DEFINED(start, bytes);
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(start, bytes);
}

// Valgrind is not told of it as a block, as it would call each one a leak that a program leaves to its end.
void begin_block(const void* start, size_t bytes) {
  constexpr size_t word = 8;
  allow(start, bytes);
  forbid(static_cast<const char*>(start) + bytes, word + (word - bytes % word) % word);
  std::ignore = VALGRIND_CREATE_BLOCK(start, bytes, "block of the symmetric heap");
}

void end_block(const void* start, size_t bytes) { forbid(start, bytes); }

void check_access(const void* start, size_t bytes, bool writes) {
  if (auto* check = writes ? __asan_storeN : __asan_loadN)
    check(const_cast<void*>(start), static_cast<long>(bytes));
}

void pause_reports() { VALGRIND_DISABLE_ERROR_REPORTING; }
void resume_reports() { VALGRIND_ENABLE_ERROR_REPORTING; }

}  // namespace gnisim::memory_tools
