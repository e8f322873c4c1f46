#include "heap.hpp"

#include <sys/mman.h>

#include <boost/interprocess/mem_algo/rbtree_best_fit.hpp>
#include <boost/interprocess/sync/mutex_family.hpp>
#include <cstring>

#include "runtime.hpp"

namespace gnisim::dmapp {

namespace ipc = boost::interprocess;

// Peers may write to a block before this PE has allocated it, so the allocator's records cannot lie in the
// heap. It manages a private shadow of the same size instead, of which only the pages with records are ever
// touched.
struct Heap::Allocator {
  static constexpr size_t alignment = 16;
  // Large blocks start on a cache line, which makes copies faster.
  static constexpr size_t line = 64;
  static constexpr size_t large_bytes = 1024;

  using BestFit = ipc::rbtree_best_fit<ipc::null_mutex_family, ipc::offset_ptr<void>, alignment>;

  static BestFit& make_shadow(size_t length) {
    void* memory =
        mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
      throw std::runtime_error(
          "there is no address space for the heap's records; lower XT_SYMMETRIC_HEAP_SIZE");
    madvise(memory, length, MADV_DONTDUMP);
    madvise(memory, length, MADV_NOHUGEPAGE);
    return *new (memory) BestFit(length, 0);
  }

  Allocator(void* its_start, size_t its_length)
      : start(static_cast<char*>(its_start)), length(its_length), shadow(make_shadow(its_length)) {}
  Allocator(const Allocator&) = delete;
  ~Allocator() { munmap(&shadow, length); }

  char* shadow_of(void* block) const {
    return reinterpret_cast<char*>(&shadow) + (static_cast<char*>(block) - start);
  }
  void* block_of(void* shadowed) const { return start + (address_of(shadowed) - address_of(&shadow)); }

  char* start;
  size_t length;
  BestFit& shadow;
  size_t in_core_dumps = 0;
};

Heap::Heap(void* start, size_t length) : allocator_(std::make_unique<Allocator>(start, length)) {}

Heap::~Heap() = default;

void* Heap::allocate_locked(size_t bytes) {
  Allocator& heap = *allocator_;
  void* shadowed = nullptr;
  if (bytes <= heap.length)
    shadowed = bytes >= Allocator::large_bytes ? heap.shadow.allocate_aligned(bytes, Allocator::line)
                                               : heap.shadow.allocate(bytes);
  if (shadowed == nullptr) {
    complain(
        "LIBDMAPP ERROR", DMAPP_RC_NO_SPACE,
        "the symmetric heap has no room for %zu bytes, with %zu of %zu free; raise XT_SYMMETRIC_HEAP_SIZE",
        bytes, heap.shadow.get_free_memory(), heap.length);
    return nullptr;
  }
  void* block = heap.block_of(shadowed);
  blocks_[block] = bytes;
  // Only the part in use: a dump would touch every page of the rest.
  if (const size_t end = address_of(block) + bytes - address_of(heap.start); end > heap.in_core_dumps) {
    heap.in_core_dumps = std::min(end + (size_t{1} << 20), heap.length);
    madvise(heap.start, heap.in_core_dumps, MADV_DODUMP);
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
  Allocator& heap = *allocator_;
  size_t received = bytes;
  char* shadowed = heap.shadow_of(block);
  if (bytes <= known->second) {
    heap.shadow.allocation_command(ipc::shrink_in_place | ipc::nothrow_allocation, known->second, received,
                                   shadowed);
  } else if (bytes > heap.length || heap.shadow.allocation_command(ipc::expand_fwd | ipc::nothrow_allocation,
                                                                   bytes, received, shadowed) == nullptr) {
    void* moved = allocate_locked(bytes);
    if (moved == nullptr) return nullptr;
    std::memcpy(moved, block, known->second);
    blocks_.erase(known);
    heap.shadow.deallocate(heap.shadow_of(block));
    return moved;
  }
  known->second = bytes;
  return block;
}

bool Heap::release(void* block) {
  const std::lock_guard lock(mutex_);
  if (blocks_.erase(block) == 0) return false;
  allocator_->shadow.deallocate(allocator_->shadow_of(block));
  return true;
}

}  // namespace gnisim::dmapp

using namespace gnisim::dmapp;

namespace {

std::string describe(const void* block) {
  std::array<char, 24> text{};
  snprintf(text.data(), text.size(), "%p", block);
  return text.data();
}

}  // namespace

void* dmapp_sheap_malloc(size_t size) {
  void* block = nullptr;
  with_runtime(
      __func__,
      [&](const char* /*call*/, Runtime& runtime) {
        if (gnisim_checking() != 0)
          gnisim_symmetric_call(("dmapp_sheap_malloc of " + std::to_string(size) + " bytes").c_str());
        block = runtime.heap.allocate(size);
        return DMAPP_RC_SUCCESS;
      },
      {.nelems = size});
  return block;
}

void* dmapp_sheap_realloc(void* ptr, size_t size) {
  if (ptr == nullptr) return dmapp_sheap_malloc(size);
  void* block = nullptr;
  if (size == 0) {
    dmapp_sheap_free(ptr);
    return block;
  }
  with_runtime(
      __func__,
      [&](const char* /*call*/, Runtime& runtime) {
        if (gnisim_checking() != 0)
          gnisim_symmetric_call(
              ("dmapp_sheap_realloc of " + describe(ptr) + " to " + std::to_string(size) + " bytes").c_str());
        block = runtime.heap.resize(ptr, size);
        return DMAPP_RC_SUCCESS;
      },
      {.nelems = size});
  return block;
}

void dmapp_sheap_free(void* ptr) {
  if (ptr == nullptr) return;
  with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    if (gnisim_checking() != 0) gnisim_symmetric_call(("dmapp_sheap_free of " + describe(ptr)).c_str());
    return runtime.heap.release(ptr)
               ? DMAPP_RC_SUCCESS
               : complain(call, DMAPP_RC_INVALID_PARAM,
                          "%p is not a block of the symmetric heap, or has been freed", ptr);
  });
}
