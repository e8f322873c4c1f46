// The entry points of the symmetric heap and of registered memory.
#include <dmappx.h>

#include <cstdio>
#include <string>

#include "entry.hpp"

using namespace gnisim::dmapp;

namespace {

std::string describe(const void* block) {
  std::array<char, 24> text{};
  snprintf(text.data(), text.size(), "%p", block);
  return text.data();
}

void tell_of_shortage(Runtime& runtime, size_t bytes) {
  reject_loudly(
      "LIBDMAPP ERROR", DMAPP_RC_NO_SPACE,
      "the symmetric heap has no room for %zu bytes, with %zu of %zu free; raise XT_SYMMETRIC_HEAP_SIZE",
      bytes, runtime.heap.free_bytes(), runtime.network.job().sheap_seg.len);
}

// Gives what the body gives, or nothing if DMAPP does not run.
template <class Body>
auto with_heap(const char* call, Body body) {
  std::invoke_result_t<Body, Heap&> result{};
  for_runtime(call, [&](Runtime& runtime) {
    result = body(runtime.heap);
    return DMAPP_RC_SUCCESS;
  });
  return result;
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
        if (block == nullptr) tell_of_shortage(runtime, size);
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
        if (block == nullptr && runtime.heap.find(ptr) == ptr) tell_of_shortage(runtime, size);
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
               : reject_loudly(call, DMAPP_RC_INVALID_PARAM,
                               "%p is not a block of the symmetric heap, or has been freed", ptr);
  });
}

void* dmappx_sheap_allocate(size_t bytes, size_t alignment) {
  return with_heap(__func__, [=](Heap& heap) { return heap.allocate(bytes, alignment); });
}

void* dmappx_sheap_resize(void* block, size_t bytes) {
  return with_heap(__func__, [=](Heap& heap) { return heap.resize(block, bytes); });
}

void dmappx_sheap_release(void* block) {
  with_heap(__func__, [=](Heap& heap) { return heap.release(block); });
}

void* dmappx_sheap_find(const void* address) {
  return with_heap(__func__, [=](Heap& heap) { return heap.find(address); });
}

size_t dmappx_sheap_free_bytes() {
  return with_heap(__func__, [](Heap& heap) { return heap.free_bytes(); });
}

dmapp_return_t dmapp_mem_register(void* addr, uint64_t length, dmapp_seg_desc_t* seg_desc) {
  GNISIM_REQUIRE(addr);
  GNISIM_REQUIRE(seg_desc);
  return with_runtime(__func__,
                      [&](const char* call, Runtime& runtime) {
                        return runtime.registrations.add(call, runtime.network, addr, length, *seg_desc);
                      },
                      {.nelems = length});
}

dmapp_return_t dmapp_mem_unregister(dmapp_seg_desc_t* seg_desc) {
  GNISIM_REQUIRE(seg_desc);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    return runtime.registrations.remove(call, runtime.network, *seg_desc);
  });
}

dmapp_return_t dmapp_segdesc_compare(dmapp_seg_desc_t* seg_desc1, dmapp_seg_desc_t* seg_desc2, int* flag) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(seg_desc1);
  GNISIM_REQUIRE(seg_desc2);
  GNISIM_REQUIRE(flag);
  *flag = seg_desc1->addr == seg_desc2->addr && seg_desc1->len == seg_desc2->len &&
                  owner_of(*seg_desc1) == owner_of(*seg_desc2)
              ? 1
              : 0;
  return DMAPP_RC_SUCCESS;
}
