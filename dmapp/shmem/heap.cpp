#include "heap.hpp"

#include <bit>
#include <cstdio>
#include <cstring>

#include "collective.hpp"
#include "contexts.hpp"

namespace gnisim::shmem {
namespace {

void require_block(const char* call, void* block) {
  require_running(call);
  if (dmappx_sheap_find(block) != block)
    end_job(call, "ptr (%p) is not a block of the symmetric heap, or has been freed", block);
}

// All PEs run out together, so one speaks for them.
void tell_of_shortage(const char* call, size_t bytes) {
  if (job.pe != 0) return;
  std::array<char, 200> text{};
  snprintf(
      text.data(), text.size(),
      "%s: the symmetric heap has no room for %zu bytes, with %zu of %zu free; raise SHMEM_SYMMETRIC_SIZE",
      std::string(plain_name(call)).c_str(), bytes, dmappx_sheap_free_bytes(), job.heap.len);
  gnisim_say(text.data());
}

void* allocate_aligned(const char* call, size_t alignment, size_t bytes) {
  if (bytes != 0 && !std::has_single_bit(alignment))
    end_job(call, "alignment is %zu, which is no power of two", alignment);
  return allocate(call, bytes, alignment);
}

}  // namespace

void* allocate(const char* call, size_t bytes, size_t alignment, Fill fill) {
  require_running(call);
  if (bytes == 0) return nullptr;
  Collective collective({call, world()}, {Collective::Argument::number("size", bytes),
                                          Collective::Argument::number("alignment", alignment)});
  const bool is_refused = gnisim_refusal(call, -1, bytes) != 0;
  void* block = is_refused ? nullptr : dmappx_sheap_allocate(bytes, alignment);
  if (block == nullptr && !is_refused) tell_of_shortage(call, bytes);
  if (block != nullptr && fill == Fill::zeros) std::memset(block, 0, bytes);
  quiet({call});
  if (collective.enter(block == nullptr ? 1 : 0).max == 0) return block;
  if (block != nullptr) dmappx_sheap_release(block);
  return nullptr;
}

void* reallocate(const char* call, void* block, size_t bytes) {
  if (block == nullptr) return allocate(call, bytes);
  if (bytes == 0) {
    release(call, block);
    return nullptr;
  }
  require_block(call, block);
  Collective collective({call, world()}, {Collective::Argument::address("ptr", block),
                                          Collective::Argument::number("size", bytes)});
  quiet({call});
  if (collective.enter(gnisim_refusal(call, -1, bytes) != 0 ? 1 : 0).max != 0) return nullptr;
  void* resized = dmappx_sheap_resize(block, bytes);
  if (resized == nullptr) tell_of_shortage(call, bytes);
  collective.enter();
  return resized;
}

void release(const char* call, void* block) {
  if (block == nullptr) return;
  require_block(call, block);
  Collective collective({call, world()}, {Collective::Argument::address("ptr", block)});
  quiet({call});
  collective.enter();
  dmappx_sheap_release(block);
}

}  // namespace gnisim::shmem

using namespace gnisim::shmem;

GNISIM_ROUTINE(void*, shmem_malloc, (size_t bytes)) { return allocate(GNISIM_CALL, bytes); }
GNISIM_ROUTINE(void*, shmalloc, (size_t bytes)) { return allocate(GNISIM_CALL, bytes); }
GNISIM_ROUTINE(void*, shmem_malloc_with_hints, (size_t bytes, long /*hints*/)) {
  return allocate(GNISIM_CALL, bytes);
}
GNISIM_ROUTINE(void*, shmem_align, (size_t alignment, size_t bytes)) {
  return allocate_aligned(GNISIM_CALL, alignment, bytes);
}
GNISIM_ROUTINE(void*, shmemalign, (size_t alignment, size_t bytes)) {
  return allocate_aligned(GNISIM_CALL, alignment, bytes);
}
GNISIM_ROUTINE(void*, shmem_realloc, (void* ptr, size_t bytes)) {
  return reallocate(GNISIM_CALL, ptr, bytes);
}
GNISIM_ROUTINE(void*, shrealloc, (void* ptr, size_t bytes)) { return reallocate(GNISIM_CALL, ptr, bytes); }
GNISIM_ROUTINE(void, shmem_free, (void* ptr)) { release(GNISIM_CALL, ptr); }
GNISIM_ROUTINE(void, shfree, (void* ptr)) { release(GNISIM_CALL, ptr); }

GNISIM_ROUTINE(void*, shmem_calloc, (size_t count, size_t bytes)) {
  size_t all = 0;
  return allocate(GNISIM_CALL, __builtin_mul_overflow(count, bytes, &all) ? SIZE_MAX : all, 1, Fill::zeros);
}
