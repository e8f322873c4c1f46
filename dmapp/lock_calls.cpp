// The entry points of locks.
#include "entry.hpp"

using namespace gnisim::dmapp;

namespace {

dmapp_return_t check_flags(const char* call, uint64_t flags) {
  return flags == 0 ? DMAPP_RC_SUCCESS
                    : reject(call, DMAPP_RC_INVALID_PARAM, "the flags are %#" PRIx64 ", not 0", flags);
}

template <class Body>
dmapp_return_t with_locks(const char* call, uint64_t flags, Body body) {
  return with_runtime(call, [&](const char* /*name*/, Runtime& runtime) {
    const dmapp_return_t result = check_flags(call, flags);
    return result != DMAPP_RC_SUCCESS ? result : body(call, runtime.locks);
  });
}

}  // namespace

dmapp_return_t dmapp_lock_acquire(dmapp_lock_desc_t* lock_addr, dmapp_seg_desc_t* lock_seg,
                                  dmapp_pe_t lock_host, uint64_t flags, dmapp_lock_handle_t* handle) {
  GNISIM_REQUIRE(handle);
  return with_locks(__func__, flags, [&](const char* call, Locks& locks) {
    return locks.acquire(call, lock_addr, lock_seg, lock_host, true, *handle);
  });
}

dmapp_return_t dmapp_lock_try(dmapp_lock_desc_t* lock_addr, dmapp_seg_desc_t* lock_seg, dmapp_pe_t lock_host,
                              uint64_t flags, dmapp_lock_handle_t* handle) {
  GNISIM_REQUIRE(handle);
  return with_locks(__func__, flags, [&](const char* call, Locks& locks) {
    return locks.acquire(call, lock_addr, lock_seg, lock_host, false, *handle);
  });
}

dmapp_return_t dmapp_lock_release(dmapp_lock_handle_t handle, uint64_t flags) {
  return with_locks(__func__, flags,
                    [&](const char* call, Locks& locks) { return locks.release(call, handle); });
}

dmapp_return_t dmapp_lock_release_addr(dmapp_lock_desc_t* lock_addr, dmapp_pe_t lock_host, uint64_t flags) {
  return with_locks(__func__, flags, [&](const char* call, Locks& locks) {
    return locks.release(call, locks.find_held(lock_addr, lock_host));
  });
}
