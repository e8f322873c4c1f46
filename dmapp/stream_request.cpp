#include "stream_request.hpp"

namespace gnisim::dmapp {
namespace {

// The daemon keeps a copy of a buffered put that it holds. A larger one blocks instead.
constexpr uint64_t buffered_bytes_max = uint64_t{16} << 20;

}  // namespace

StreamRequest::StreamRequest(const dmappx_transfer_t& transfer, Runtime& runtime, uint64_t bytes,
                             Direction direction)
    : transfer_(transfer),
      stream_(*transfer.stream),
      runtime_(runtime),
      bytes_(bytes),
      form_(transfer.form == DMAPPX_BUFFERED && bytes > buffered_bytes_max ? DMAPPX_BLOCKING : transfer.form),
      is_fenced_(direction == Direction::put),
      after_(is_fenced_ ? stream_.predecessor(runtime.transport) : 0) {
  own_counter_.on_failure = stream_.posts.on_failure;
}

gni_return_t StreamRequest::offer(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) const {
  if (after_ != 0) return GNI_RC_NOT_DONE;
  if (!stream_.is_internal) {
    // As with a Request, a large one overlaps the program's work, and --check sees each in flight.
    const bool may_overlap =
        form_ == DMAPPX_NON_BLOCKING && (is_rdma(descriptor) || runtime_.unsynced.is_checking());
    return may_overlap ? GNI_RC_NOT_DONE : post_to(endpoint, descriptor);
  }
  const LibraryMark mark(bytes_);
  return post_to(endpoint, descriptor);
}

void StreamRequest::post(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) {
  if (result_ != DMAPP_RC_SUCCESS) return;
  const gni_return_t posted = offer(endpoint, descriptor);
  if (posted == GNI_RC_NOT_DONE) return post_later(endpoint, descriptor);
  if (posted != GNI_RC_SUCCESS) result_ = reject_ugni(transfer_.call, posted);
}

void StreamRequest::post_signal(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) {
  has_signal_ = true;
  if (!operation_ || result_ != DMAPP_RC_SUCCESS) return post(endpoint, descriptor);
  descriptor.cq_mode |= GNISIM_CQMODE_SIGNAL;
  post_later(endpoint, descriptor);
}

void StreamRequest::post_later(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) {
  using Kind = Operation::Kind;
  if (!operation_) {
    const Kind kind = stream_.is_internal ? Kind::library
                                          : (form_ == DMAPPX_BLOCKING ? Kind::blocking : Kind::non_blocking);
    operation_ = std::make_shared<Operation>(transfer_.call, bytes_, kind);
    operation_->stream = is_fenced_ ? stream_.name_for(transfer_.pe) : 0;
    operation_->after = after_;
    if (form_ == DMAPPX_NON_BLOCKING && !stream_.is_internal)
      runtime_.unsynced.add(stream_.posts, operation_);
  }
  // A signal is as reliable as its data.
  if (has_signal_) descriptor.cq_mode |= GNISIM_CQMODE_RESEND;
  if (form_ == DMAPPX_BUFFERED) descriptor.cq_mode |= GNISIM_CQMODE_BUFFERED;
  const gni_return_t posted = runtime_.transport.post(
      endpoint, descriptor, form_ == DMAPPX_BLOCKING ? own_counter_ : stream_.posts, operation_);
  if (posted != GNI_RC_SUCCESS) result_ = reject_ugni(transfer_.call, posted);
}

dmapp_return_t StreamRequest::finish() {
  if (form_ != DMAPPX_BLOCKING) return result_;
  runtime_.progress.wait_until([&] { return own_counter_.is_finished(); });
  return result_ != DMAPP_RC_SUCCESS ? result_ : take_result(own_counter_);
}

}  // namespace gnisim::dmapp
