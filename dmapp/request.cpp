#include "request.hpp"

namespace gnisim::dmapp {

CompletionCounter& Request::counter() {
  if (call_.form == Form::blocking) return own_counter_;
  return call_.form == Form::implicit ? runtime_.implicit : *runtime_.syncids.find(handle_);
}

void Request::post_later(gni_ep_handle_t endpoint, const gni_post_descriptor_t& descriptor,
                         gni_return_t posted) {
  if (posted == GNI_RC_NOT_DONE) {
    if (!operation_) {
      operation_ = std::make_shared<Operation>(
          call_.name, bytes_,
          call_.form == Form::blocking ? Operation::Kind::blocking : Operation::Kind::non_blocking);
      if (call_.form != Form::blocking) runtime_.unsynced.add(counter(), operation_);
    }
    posted = runtime_.transport.post(endpoint, descriptor, counter(), operation_);
  }
  if (posted != GNI_RC_SUCCESS) result_ = reject_ugni(call_.name, posted);
}

void Request::follow_other_engine(gni_ep_handle_t endpoint, bool uses_bte) {
  runtime_.progress.wait_until([&] { return !runtime_.transport.has_in_order_post(endpoint, !uses_bte); });
}

void Request::wait_if_needed() {
  const bool keeps_going = call_.form != Form::blocking && result_ == DMAPP_RC_SUCCESS;
  if (keeps_going || call_.form == Form::implicit || (call_.form == Form::with_syncid && handle_ == nullptr))
    return;
  // The call is blocking or was refused half-way. Either way none of its posts may stay in flight.
  CompletionCounter& posts = counter();
  runtime_.progress.wait_until([&] { return posts.is_finished(); });
  if (const dmapp_return_t landed = take_result(posts); result_ == DMAPP_RC_SUCCESS) result_ = landed;
  if (handle_ == nullptr) return;
  runtime_.unsynced.sync(posts);
  runtime_.syncids.retire(handle_);
}

dmapp_return_t post_as_request(Call call, Runtime& runtime, gni_ep_handle_t endpoint,
                               gni_post_descriptor_t& descriptor) {
  Request request(call, runtime, descriptor.length);
  request.post(endpoint, descriptor);
  return request.finish();
}

dmapp_return_t post_declined(Call call, Runtime& runtime, gni_ep_handle_t endpoint,
                             const gni_post_descriptor_t& descriptor, gni_return_t posted) {
  // A stream of _nbi posts comes here when a rule sends it through the daemon. It needs no Request, since
  // nothing else holds its operations.
  if (call.form == Form::implicit && posted == GNI_RC_NOT_DONE) {
    auto operation = std::make_shared<Operation>(call.name, descriptor.length, Operation::Kind::non_blocking);
    runtime.unsynced.add(runtime.implicit, operation);
    posted = runtime.transport.post(endpoint, descriptor, runtime.implicit, std::move(operation));
    return posted == GNI_RC_SUCCESS ? DMAPP_RC_SUCCESS : reject_ugni(call.name, posted);
  }
  Request request(call, runtime, descriptor.length);
  request.post_later(endpoint, descriptor, posted);
  return request.finish();
}

[[gnu::noinline]] dmapp_return_t transfer_nothing(Call call, Runtime& runtime, Direction direction,
                                                  dmapp_pe_t pe) {
  if (direction == Direction::get)
    gnisim_report("empty-get", "a get of 0 bytes, which a Cray does not support", nullptr);
  const dmapp_return_t result = runtime.network.check_pe(call.name, pe);
  return result != DMAPP_RC_SUCCESS ? result : Request(call, runtime, 0).finish();
}

}  // namespace gnisim::dmapp
