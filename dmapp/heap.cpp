#include "heap.hpp"

#include <sys/mman.h>

#include <boost/interprocess/mem_algo/rbtree_best_fit.hpp>
#include <boost/interprocess/sync/mutex_family.hpp>
#include <cstring>

#include "runtime.hpp"

namespace gnisim::dmapp {

namespace ipc = boost::interprocess;

struct Heap::Allocator {
  static constexpr size_t alignment = 16;
  // Large blocks start on a cache line, which makes copies faster.
  static constexpr size_t line = 64;
  static constexpr size_t large_bytes = 1024;

  using BestFit = ipc::rbtree_best_fit<ipc::null_mutex_family, ipc::offset_ptr<void>, alignment>;

  Allocator(void* start, size_t length) : buffer(*new (start) BestFit(length, 0)) {}

  // It lies at the start of the memory that it manages.
  BestFit& buffer;
  size_t in_core_dumps = 0;
};

Heap::Heap(void* start, size_t length) : allocator_(std::make_unique<Allocator>(start, length)) {}

Heap::~Heap() = default;

void* Heap::allocate_locked(size_t bytes) {
  auto& buffer = allocator_->buffer;
  void* block = nullptr;
  if (bytes <= buffer.get_size()) {
    block = bytes >= Allocator::large_bytes ? buffer.allocate_aligned(bytes, Allocator::line)
                                            : buffer.allocate(bytes);
  }
  if (block == nullptr) {
    complain(
        "LIBDMAPP ERROR", DMAPP_RC_NO_SPACE,
        "the symmetric heap has no room for %zu bytes, with %zu of %zu free; raise XT_SYMMETRIC_HEAP_SIZE",
        bytes, buffer.get_free_memory(), buffer.get_size());
    return nullptr;
  }
  blocks_[block] = bytes;
  // Only the part in use: a dump would touch every page of the rest.
  if (const size_t end = address_of(block) + bytes - address_of(&buffer); end > allocator_->in_core_dumps) {
    allocator_->in_core_dumps = std::min(end + (size_t{1} << 20), buffer.get_size());
    madvise(&buffer, allocator_->in_core_dumps, MADV_DODUMP);
  }
  return block;
}

void* Heap::allocate(size_t bytes) {
  const std::lock_guard lock(mutex_);
  return allocate_locked(bytes);
}

void* Heap::resize(void* block, size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto known = blocks_.find(block);
  if (known == blocks_.end()) {
    reject("dmapp_sheap_realloc", DMAPP_RC_INVALID_PARAM,
           "%p is not a block of the symmetric heap, or has been freed", block);
    return nullptr;
  }
  // In place if it can be, so that a block may grow past half of the heap.
  auto& buffer = allocator_->buffer;
  size_t received = bytes;
  auto* same = static_cast<char*>(block);
  if (bytes <= known->second) {
    buffer.allocation_command(ipc::shrink_in_place | ipc::nothrow_allocation, known->second, received, same);
  } else if (bytes > buffer.get_size() || buffer.allocation_command(ipc::expand_fwd | ipc::nothrow_allocation,
                                                                    bytes, received, same) == nullptr) {
    void* moved = allocate_locked(bytes);
    if (moved == nullptr) return nullptr;
    std::memcpy(moved, block, known->second);
    blocks_.erase(known);
    buffer.deallocate(block);
    return moved;
  }
  known->second = bytes;
  return block;
}

bool Heap::release(void* block) {
  const std::lock_guard lock(mutex_);
  if (blocks_.erase(block) == 0) return false;
  allocator_->buffer.deallocate(block);
  return true;
}

}  // namespace gnisim::dmapp

using namespace gnisim::dmapp;

void* dmapp_sheap_malloc(size_t size) {
  void* block = nullptr;
  with_runtime(__func__, [&](const char* /*call*/, Runtime& runtime) {
    block = runtime.heap.allocate(size);
    return DMAPP_RC_SUCCESS;
  });
  return block;
}

void* dmapp_sheap_realloc(void* ptr, size_t size) {
  if (ptr == nullptr) return dmapp_sheap_malloc(size);
  void* block = nullptr;
  if (size == 0) {
    dmapp_sheap_free(ptr);
    return block;
  }
  with_runtime(__func__, [&](const char* /*call*/, Runtime& runtime) {
    block = runtime.heap.resize(ptr, size);
    return DMAPP_RC_SUCCESS;
  });
  return block;
}

void dmapp_sheap_free(void* ptr) {
  if (ptr == nullptr) return;
  with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    return runtime.heap.release(ptr)
               ? DMAPP_RC_SUCCESS
               : complain(call, DMAPP_RC_INVALID_PARAM,
                          "%p is not a block of the symmetric heap, or has been freed", ptr);
  });
}
