// One transfer call on a stream. As with a Request, each post is first offered to uGNI to complete at once.
#pragma once

#include "request.hpp"
#include "stream.hpp"

namespace gnisim::dmapp {

class StreamRequest {
 public:
  // `bytes` is its whole payload, by which fault rules select. No fence orders a get.
  StreamRequest(const dmappx_transfer_t& transfer, Runtime& runtime, uint64_t bytes, Direction direction);

  // A stream promises no order but that of its fences, so every packet may take its own way.
  static constexpr Routing routing() {
    return {DMAPP_OFFLOAD_THRESHOLD, DMAPP_ROUTING_ADAPTIVE, DMAPP_ROUTING_ADAPTIVE, GNI_DLVMODE_PERFORMANCE,
            GNI_DLVMODE_PERFORMANCE};
  }

  void post(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor);
  // For a post that uGNI has declined to complete at once.
  void post_later(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor);
  // Makes the post follow the request's earlier ones.
  void post_signal(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor);
  dmapp_return_t finish();

 private:
  gni_return_t offer(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) const;

  const dmappx_transfer_t& transfer_;
  dmappx_stream& stream_;
  Runtime& runtime_;
  uint64_t bytes_;
  dmappx_form_t form_;
  bool is_fenced_;
  bool has_signal_ = false;
  uint64_t after_;
  dmapp_return_t result_ = DMAPP_RC_SUCCESS;
  std::shared_ptr<Operation> operation_;
  CompletionCounter own_counter_;
};

}  // namespace gnisim::dmapp
