// One transfer call, in any of its three forms. Each post is first offered to uGNI to complete at once, which
// needs no lock and no bookkeeping; only what it declines goes to the Transport.
#pragma once

#include "entry.hpp"

namespace gnisim::dmapp {

enum class Form : uint8_t { blocking, implicit, with_syncid };

// The entry point that the program called.
struct Call {
  const char* name;
  Form form;
  dmapp_syncid_handle_t* syncid;
};

// A Request is a call whose arguments have been checked. `bytes` is its whole payload, by which fault rules
// select.
class Request {
 public:
  [[gnu::always_inline]] Request(const Call& call, Runtime& runtime, uint64_t bytes)
      : call_(call), runtime_(runtime), bytes_(bytes) {
    if (call.form != Form::with_syncid) return;
    handle_ = runtime.syncids.open();
    if (handle_ == nullptr) {
      result_ = reject(call.name, DMAPP_RC_NO_SPACE,
                       "%u _nb requests are unretired; wait for some, or raise max_outstanding_nb",
                       runtime.attributes.at_init().max_outstanding_nb);
    }
  }

  [[gnu::always_inline]] void post(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) {
    if (result_ != DMAPP_RC_SUCCESS) return;
    if (descriptor.dlvr_mode == GNI_DLVMODE_IN_ORDER && !runtime_.transport.is_idle()) [[unlikely]]
      follow_other_engine(endpoint, is_rdma(descriptor));
    // A non-blocking BTE post is not completed at once, so that the transfer can overlap the program's work.
    // Under --check none is, since it is in flight until the program has seen it complete.
    const bool may_overlap =
        call_.form != Form::blocking && (is_rdma(descriptor) || runtime_.unsynced.is_checking());
    const gni_return_t posted = may_overlap ? GNI_RC_NOT_DONE : post_to(endpoint, descriptor);
    if (posted != GNI_RC_SUCCESS) [[unlikely]]
      post_later(endpoint, descriptor, posted);
  }

  Routing routing() const { return runtime_.attributes.routing(); }

  // Hands a post to the Transport, or fails the request. `posted` is uGNI's answer to the offer to complete
  // it at once.
  void post_later(gni_ep_handle_t endpoint, const gni_post_descriptor_t& descriptor, gni_return_t posted);

  [[gnu::always_inline]] dmapp_return_t finish() {
    if (operation_ || result_ != DMAPP_RC_SUCCESS) [[unlikely]]
      wait_if_needed();
    // A PE that polls with gets may be what a collective is waiting for.
    if (call_.form == Form::blocking) runtime_.progress.serve_if_needed();
    if (call_.form == Form::with_syncid && result_ == DMAPP_RC_SUCCESS) *call_.syncid = handle_;
    return result_;
  }

 private:
  CompletionCounter& counter();
  // Waits for the in-order posts of the other engine, since uGNI orders posts only within FMA or within the
  // BTE.
  void follow_other_engine(gni_ep_handle_t endpoint, bool uses_bte);
  void wait_if_needed();

  const Call& call_;
  Runtime& runtime_;
  uint64_t bytes_;
  dmapp_return_t result_ = DMAPP_RC_SUCCESS;
  dmapp_syncid_handle_t handle_ = nullptr;
  std::shared_ptr<Operation> operation_;
  CompletionCounter own_counter_;
};

// These take the Call by value, so that the entry points keep theirs in registers.
[[gnu::noinline]] dmapp_return_t post_as_request(Call call, Runtime& runtime, gni_ep_handle_t endpoint,
                                                 gni_post_descriptor_t& descriptor);
[[gnu::noinline]] dmapp_return_t post_declined(Call call, Runtime& runtime, gni_ep_handle_t endpoint,
                                               const gni_post_descriptor_t& descriptor, gni_return_t posted);

// Makes a call that consists of one post. Most such calls need no Request.
[[gnu::always_inline]] inline dmapp_return_t post_alone(const Call& call, Runtime& runtime,
                                                        gni_ep_handle_t endpoint,
                                                        gni_post_descriptor_t& descriptor) {
  if (call.form == Form::with_syncid || descriptor.dlvr_mode == GNI_DLVMODE_IN_ORDER ||
      (call.form == Form::implicit && is_rdma(descriptor))) [[unlikely]]
    return post_as_request(call, runtime, endpoint, descriptor);
  if (call.form == Form::implicit) descriptor.cq_mode |= GNISIM_CQMODE_LATE_FENCE;
  if (const gni_return_t posted = post_to(endpoint, descriptor); posted != GNI_RC_SUCCESS) [[unlikely]]
    return post_declined(call, runtime, endpoint, descriptor, posted);
  if (call.form == Form::blocking) runtime.progress.serve_if_needed();
  return DMAPP_RC_SUCCESS;
}

// Runs the body of a transfer's entry point.
template <class Body>
[[gnu::always_inline]] inline dmapp_return_t transfer(const Call& call, CallTarget target, Body body) {
  if (call.form == Form::with_syncid && call.syncid == nullptr) return reject_null(call.name, "syncid");
  return with_runtime(
      call.name,
      [&](const char* /*name*/, Runtime& runtime) __attribute__((always_inline)) { return body(runtime); },
      target);
}

// Gives the size of one element and of all of them.
[[gnu::always_inline]] inline dmapp_return_t measure(const char* call, uint64_t nelems,
                                                     const dmapp_type_t& type, uint64_t& element,
                                                     uint64_t& bytes) {
  if (number_of(type) >= element_sizes.size())
    return reject(call, DMAPP_RC_INVALID_PARAM,
                  "the type %u is not DMAPP_DQW, DMAPP_QW, DMAPP_DW or DMAPP_BYTE", number_of(type));
  element = element_sizes[number_of(type)];
  if (__builtin_mul_overflow(nelems, element, &bytes))
    return reject(call, DMAPP_RC_INVALID_PARAM, "%" PRIu64 " elements are more than any memory", nelems);
  return DMAPP_RC_SUCCESS;
}

// A transfer of nothing still needs a PE, and still gives a syncid.
dmapp_return_t transfer_nothing(Call call, Runtime& runtime, Direction direction, dmapp_pe_t pe);

// Describes `part` bytes of a contiguous transfer of `bytes`, by FMA or BTE as the offload threshold says.
[[gnu::always_inline]] inline void describe_run(gni_post_descriptor_t& descriptor, const Runtime& runtime,
                                                Routing routing, Direction direction,
                                                const RemoteAddress& remote, const std::byte* local,
                                                uint64_t bytes, uint64_t part) {
  describe_move(descriptor, direction, bytes >= routing.offload_threshold,
                direction == Direction::put ? routing.put_mode : routing.get_mode, remote, local, part,
                runtime.network.local_handle());
}

template <class AnyRequest>
void post_run(AnyRequest& request, const Runtime& runtime, Direction direction, const RemoteAddress& remote,
              const std::byte* local, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes; done += post_bytes_max) {
    gni_post_descriptor_t descriptor;
    describe_run(descriptor, runtime, request.routing(), direction, remote + done, local + done, bytes,
                 std::min(bytes - done, post_bytes_max));
    request.post(remote.endpoint, descriptor);
  }
}

}  // namespace gnisim::dmapp

#define GNISIM_LIST(...) __VA_ARGS__

// Defines NAME, NAME_nbi and NAME_nb. Each returns `body`, which may use `call`.
#define GNISIM_THREE_FORMS(name, parameters, body)                                  \
  dmapp_return_t name(GNISIM_LIST parameters) {                                     \
    const Call call{__func__, Form::blocking, nullptr};                             \
    return body;                                                                    \
  }                                                                                 \
  dmapp_return_t name##_nbi(GNISIM_LIST parameters) {                               \
    const Call call{__func__, Form::implicit, nullptr};                             \
    return body;                                                                    \
  }                                                                                 \
  dmapp_return_t name##_nb(GNISIM_LIST parameters, dmapp_syncid_handle_t* syncid) { \
    const Call call{__func__, Form::with_syncid, syncid};                           \
    return body;                                                                    \
  }

#define GNISIM_PUT_PARAMETERS void *target_addr, dmapp_seg_desc_t *target_seg, dmapp_pe_t target_pe
#define GNISIM_GET_PARAMETERS \
  void *target_addr, void *source_addr, dmapp_seg_desc_t *source_seg, dmapp_pe_t source_pe
