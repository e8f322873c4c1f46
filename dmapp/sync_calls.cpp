// The entry points that wait for requests, test them, or make progress.
#include "entry.hpp"

using namespace gnisim::dmapp;

namespace {

dmapp_return_t complete_implicit(Runtime& runtime) {
  // An _nbi put that completed within its call has left its memory fence to this point.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  runtime.unsynced.sync(runtime.implicit);
  return runtime.implicit.take_result();
}

// Completes the request of a syncid. With `flag` it tests once, and without it waits.
dmapp_return_t complete(const char* call, Runtime& runtime, dmapp_syncid_handle_t& handle, int* flag) {
  dmapp_return_t result = DMAPP_RC_SUCCESS;
  if (handle != nullptr) {
    CompletionCounter* counter = runtime.syncids.find(handle);
    if (counter == nullptr)
      return reject(call, DMAPP_RC_INVALID_PARAM,
                    "the syncid %p was never issued, or has been retired through a copy",
                    static_cast<void*>(handle));
    if (flag == nullptr) {
      runtime.progress.wait_until([&] { return counter->is_finished(); });
    } else if (!runtime.progress.poll([&] { return counter->is_finished(); })) {
      *flag = 0;
      return DMAPP_RC_SUCCESS;
    }
    result = counter->take_result();
    runtime.unsynced.sync(*counter);
    runtime.syncids.retire(std::exchange(handle, nullptr));
  }
  if (flag != nullptr) *flag = 1;
  return result;
}

}  // namespace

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
    // Posts that other threads make meanwhile are not waited for, since they might never end.
    const uint64_t last = runtime.transport.last_number();
    runtime.progress.wait_until([&] {
      return runtime.implicit.is_finished() || !runtime.transport.has_post_up_to(runtime.implicit, last);
    });
    return complete_implicit(runtime);
  });
}

dmapp_return_t dmapp_progress() {
  return with_runtime(__func__, [](const char* /*call*/, Runtime& runtime) {
    runtime.progress.advance();
    runtime.progress.run_callbacks();
    gnisim_relax();
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmapp_register_progress_cb(int (*progress_cb)(void*), void* data) {
  GNISIM_REQUIRE(progress_cb);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    return runtime.progress.add_callback(call, progress_cb, data);
  });
}

dmapp_return_t dmapp_deregister_progress_cb(int (*progress_cb)(void*)) {
  GNISIM_REQUIRE(progress_cb);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    return runtime.progress.remove_callback(call, progress_cb);
  });
}
