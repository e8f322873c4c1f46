#include "completion.hpp"

#include <algorithm>
#include <numeric>

#include "runtime.hpp"

namespace gnisim::dmapp {
namespace {

constexpr uint64_t index_range = 1 << 16;

dmapp_return_t complete_implicit(Runtime& runtime) {
  // For the puts that completed within their calls.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  runtime.unsynced.sync(runtime.implicit);
  return runtime.implicit.take_result();
}

// With `flag` it looks once; without, it waits.
dmapp_return_t complete(const char* call, Runtime& runtime, dmapp_syncid_handle_t& handle, int* flag) {
  dmapp_return_t result = DMAPP_RC_SUCCESS;
  if (handle != nullptr) {
    Tracker* tracker = runtime.syncids.find(handle);
    if (tracker == nullptr)
      return reject(call, DMAPP_RC_INVALID_PARAM,
                    "the syncid %p was never issued, or has been retired through a copy",
                    static_cast<void*>(handle));
    if (flag == nullptr) {
      runtime.progress.wait_until([&] { return tracker->is_finished(); });
    } else if (!runtime.progress.poll([&] { return tracker->is_finished(); })) {
      *flag = 0;
      return DMAPP_RC_SUCCESS;
    }
    result = tracker->take_result();
    runtime.unsynced.sync(*tracker);
    runtime.syncids.retire(std::exchange(handle, nullptr));
  }
  if (flag != nullptr) *flag = 1;
  return result;
}

}  // namespace

Syncids::Syncids(uint32_t capacity) : slots_(capacity), free_(capacity) {
  std::iota(free_.rbegin(), free_.rend(), 0);
}

dmapp_syncid_handle_t Syncids::open() {
  const std::lock_guard lock(mutex_);
  if (free_.empty()) return nullptr;
  const uint64_t handle = ++generation_ * index_range + free_.back();
  slots_[free_.back()].handle.store(handle, std::memory_order_relaxed);
  free_.pop_back();
  return reinterpret_cast<dmapp_syncid_handle_t>(handle);
}

Tracker* Syncids::find(dmapp_syncid_handle_t handle) {
  const uint64_t index = address_of(handle) % index_range;
  return index < slots_.size() && slots_[index].handle.load(std::memory_order_relaxed) == address_of(handle)
             ? &slots_[index].tracker
             : nullptr;
}

void Syncids::retire(dmapp_syncid_handle_t handle) {
  const std::lock_guard lock(mutex_);
  if (find(handle) == nullptr) return;
  free_.push_back(static_cast<uint32_t>(address_of(handle) % index_range));
  slots_[free_.back()].handle.store(0, std::memory_order_relaxed);
}

bool Syncids::has_failure() const {
  return std::any_of(slots_.begin(), slots_.end(),
                     [](const Slot& slot) { return slot.handle != 0 && slot.tracker.failed; });
}

bool Syncids::all_retired() {
  const std::lock_guard lock(mutex_);
  return free_.size() == slots_.size();
}

}  // namespace gnisim::dmapp

using namespace gnisim::dmapp;

dmapp_return_t dmapp_syncid_test(dmapp_syncid_handle_t* syncid, int* flag) {
  GNISIM_REQUIRE(syncid);
  GNISIM_REQUIRE(flag);
  return with_runtime(
      __func__, [&](const char* call, Runtime& runtime) { return complete(call, runtime, *syncid, flag); });
}

dmapp_return_t dmapp_syncid_wait(dmapp_syncid_handle_t* syncid) {
  GNISIM_REQUIRE(syncid);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    return complete(call, runtime, *syncid, nullptr);
  });
}

dmapp_return_t dmapp_gsync_test(int* flag) {
  GNISIM_REQUIRE(flag);
  return with_runtime(__func__, [&](const char* /*call*/, Runtime& runtime) {
    *flag = runtime.progress.poll([&] { return runtime.implicit.is_finished(); }) ? 1 : 0;
    return *flag != 0 ? complete_implicit(runtime) : DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmapp_gsync_wait() {
  return with_runtime(__func__, [](const char* /*call*/, Runtime& runtime) {
    // Not for what other threads post meanwhile, which might never end.
    const uint64_t last = runtime.transport.last_number();
    runtime.progress.wait_until([&] {
      return runtime.implicit.is_finished() || !runtime.transport.has_post_up_to(runtime.implicit, last);
    });
    return complete_implicit(runtime);
  });
}
