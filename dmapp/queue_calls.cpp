// The entry points of the queue of active messages.
#include "request.hpp"

using namespace gnisim::dmapp;

dmapp_return_t dmapp_queue_attach(int (*queue_cb)(void*, void*, uint32_t, dmapp_pe_t), void* context,
                                  uint64_t flags, dmapp_queue_handle_t* queue_hndl) {
  GNISIM_REQUIRE(queue_cb);
  GNISIM_REQUIRE(queue_hndl);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    return runtime.queue.attach(call, queue_cb, context, flags, *queue_hndl);
  });
}

dmapp_return_t dmapp_queue_detach(dmapp_queue_handle_t queue_hndl, uint64_t /*flags*/) {
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    if (!runtime.queue.is_attached_as(queue_hndl))
      return reject(call, DMAPP_RC_INVALID_PARAM, "that is not this PE's queue");
    if (ActiveMessageQueue::is_in_callback())
      return reject(call, DMAPP_RC_BUSY, "a queue cannot be detached from its own callback");
    runtime.queue.stop();
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmapp_queue_put(dmapp_queue_handle_t queue_hndl, void* source, uint64_t nelems,
                               dmapp_type_t type, dmapp_pe_t target_pe, uint64_t /*flags*/) {
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    if (!runtime.queue.is_attached_as(queue_hndl))
      return reject(call, DMAPP_RC_INVALID_PARAM, "that is not this PE's queue");
    uint64_t element = 0;
    uint64_t bytes = 0;
    dmapp_return_t result = measure(call, nelems, type, element, bytes);
    if (result == DMAPP_RC_SUCCESS) result = runtime.network.check_pe(call, target_pe);
    if (result == DMAPP_RC_SUCCESS && source == nullptr && bytes != 0) result = reject_null(call, "source");
    return result != DMAPP_RC_SUCCESS
               ? result
               : runtime.queue.put(call, {static_cast<const std::byte*>(source), bytes}, target_pe);
  });
}
