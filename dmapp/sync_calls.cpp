// The entry points that wait for requests, test them, or make progress.
#include <dmappx.h>

#include "entry.hpp"

using namespace gnisim::dmapp;

namespace {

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
    result = take_result(*counter);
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
    return *flag != 0 ? take_completed(runtime, runtime.implicit) : DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmapp_gsync_wait() {
  return with_runtime(__func__, [](const char* /*call*/, Runtime& runtime) {
    return complete_so_far(runtime, runtime.implicit);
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

dmapp_return_t dmappx_wait_until(const char* call, const char* what, dmapp_pe_t pe, int (*holds)(void*),
                                 void* data) {
  return for_runtime(call, [&](Runtime& runtime) {
    runtime.progress.spin_for({what, pe}, [&] { return holds(data) != 0; });
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmappx_note_poll(const char* call, int has_held) {
  return for_runtime(call, [&](Runtime& runtime) {
    if (has_held == 0) runtime.progress.relax();
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmappx_barrier(const char* call) {
  return for_runtime(call, [&](Runtime& runtime) {
    return runtime.progress.barrier(call)
               ? DMAPP_RC_SUCCESS
               : reject(call, DMAPP_RC_TRANSACTION_ERROR, "a PE has ended without this call");
  });
}

dmapp_return_t dmappx_exchange(const dmappx_exchange_t* exchange, const void* sent, void* received,
                               size_t bytes) {
  return for_runtime(exchange->call, [&](Runtime& runtime) {
    return runtime.exchanges.make(*exchange, sent, received, bytes);
  });
}
