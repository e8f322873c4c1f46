// The streams of dmappx.h, and the transfers on them.
#include "pattern.hpp"
#include "stream_request.hpp"

using namespace gnisim::dmapp;

namespace {

// By dmappx_operator_t: the fetching commands of 8 bytes.
constexpr std::array<uint32_t, 7> amo_commands = {
    GNI_FMA_ATOMIC2_FIADD, GNI_FMA_ATOMIC2_FAND, GNI_FMA_ATOMIC2_FOR,   GNI_FMA_ATOMIC2_FXOR,
    GNI_FMA_ATOMIC2_FSWAP, GNI_FMA_ATOMIC2_FAX,  GNI_FMA_ATOMIC2_FCSWAP};

[[gnu::always_inline]] inline dmapp_return_t describe_amo(gni_post_descriptor_t& descriptor, const char* call,
                                                          const Runtime& runtime, const RemoteAddress& word,
                                                          void* old, const dmappx_amo_t& amo) {
  // The other forms of a command differ from it in the same bits as those of this one.
  constexpr uint32_t without_fetch = GNI_FMA_ATOMIC2_FAND ^ GNI_FMA_ATOMIC2_AND;
  constexpr uint32_t narrow = GNI_FMA_ATOMIC2_FAND ^ GNI_FMA_ATOMIC2_FAND_S;
  if (number_of(amo.op) >= amo_commands.size())
    return reject(call, DMAPP_RC_INVALID_PARAM, "%u is no dmappx_operator_t", number_of(amo.op));
  const uint32_t command =
      (amo_commands[amo.op] ^ (old == nullptr ? without_fetch : 0) ^ (amo.bytes < 8 ? narrow : 0)) |
      GNISIM_AMO_ANY_CHIP | (amo.bytes == 2 ? GNISIM_AMO_2_BYTES : 0);
  describe_post(descriptor, GNI_POST_AMO, runtime.attributes.routing().put_mode, word, old, amo.bytes);
  descriptor.local_mem_hndl = runtime.network.local_handle();
  // The extensions lie outside the range of the enumeration.
  std::memcpy(&descriptor.amo_cmd, &command, sizeof command);
  descriptor.first_operand = amo.first;
  descriptor.second_operand = amo.second;
  return DMAPP_RC_SUCCESS;
}

// Runs the body of an entry point, with the far end of its `span` bytes.
template <class Body>
[[gnu::always_inline]] inline dmapp_return_t with_remote(const dmappx_transfer_t& transfer, uint64_t span,
                                                         Body body) {
  return for_runtime(
      transfer.call, [&](Runtime & runtime) __attribute__((always_inline)) {
        RemoteAddress remote{};
        const dmapp_return_t result = runtime.network.locate(transfer.call, transfer.address, span,
                                                             transfer.segment, transfer.pe, remote);
        return result != DMAPP_RC_SUCCESS ? result : body(runtime, remote);
      });
}

[[gnu::noinline]] dmapp_return_t post_with_request(const dmappx_transfer_t& transfer, Runtime& runtime,
                                                   Direction direction, gni_ep_handle_t endpoint,
                                                   gni_post_descriptor_t& descriptor, bool was_declined) {
  StreamRequest request(transfer, runtime, descriptor.length, direction);
  was_declined ? request.post_later(endpoint, descriptor) : request.post(endpoint, descriptor);
  return request.finish();
}

// Makes a call that consists of one post. Most such calls need no request.
[[gnu::always_inline]] inline dmapp_return_t post_single(const dmappx_transfer_t& transfer, Runtime& runtime,
                                                         Direction direction, gni_ep_handle_t endpoint,
                                                         gni_post_descriptor_t& descriptor) {
  if (!transfer.stream->is_plain() || (transfer.form == DMAPPX_NON_BLOCKING && is_rdma(descriptor)))
      [[unlikely]]
    return post_with_request(transfer, runtime, direction, endpoint, descriptor, false);
  if (transfer.form != DMAPPX_BLOCKING) descriptor.cq_mode |= GNISIM_CQMODE_LATE_FENCE;
  const gni_return_t posted = post_to(endpoint, descriptor);
  if (posted == GNI_RC_SUCCESS) [[likely]]
    return DMAPP_RC_SUCCESS;
  return posted == GNI_RC_NOT_DONE
             ? post_with_request(transfer, runtime, direction, endpoint, descriptor, true)
             : reject_ugni(transfer.call, posted);
}

[[gnu::noinline]] dmapp_return_t move_huge(const dmappx_transfer_t& transfer, Runtime& runtime,
                                           Direction direction, RemoteAddress remote, const std::byte* local,
                                           uint64_t bytes) {
  StreamRequest request(transfer, runtime, bytes, direction);
  post_run(request, runtime, direction, remote, local, bytes);
  return request.finish();
}

[[gnu::always_inline]] inline dmapp_return_t move_run(const dmappx_transfer_t& transfer, Direction direction,
                                                      const void* local, uint64_t bytes) {
  return with_remote(
      transfer, bytes, [&](Runtime & runtime, const RemoteAddress& remote) __attribute__((always_inline)) {
        const auto* buffer = static_cast<const std::byte*>(local);
        if (bytes == 0 || bytes > post_bytes_max) [[unlikely]]
          return move_huge(transfer, runtime, direction, remote, buffer, bytes);
        gni_post_descriptor_t descriptor;
        describe_run(descriptor, runtime, direction, remote, buffer, bytes, bytes);
        return post_single(transfer, runtime, direction, remote.endpoint, descriptor);
      });
}

dmapp_return_t move_strided(const dmappx_transfer_t& transfer, Direction direction, const void* local,
                            const dmappx_strides_t& strides) {
  if (strides.nelems == 0) return DMAPP_RC_SUCCESS;
  const Pattern pattern = strided(strides.local, strides.remote);
  uint64_t span = 0;
  if (const dmapp_return_t result =
          measure_span(transfer.call, pattern, strides.nelems, strides.element_bytes, span);
      result != DMAPP_RC_SUCCESS)
    return result;
  if (strides.local == 1 && strides.remote == 1) return move_run(transfer, direction, local, span);
  return with_remote(transfer, span, [&](Runtime& runtime, const RemoteAddress& remote) {
    StreamRequest request(transfer, runtime, strides.nelems * strides.element_bytes, direction);
    post_pieces(request, runtime, direction, remote, static_cast<const std::byte*>(local), pattern,
                strides.nelems, strides.element_bytes);
    return request.finish();
  });
}

}  // namespace

dmapp_return_t dmappx_stream_create(uint32_t flags, dmappx_failure_handler_t on_failure,
                                    dmappx_stream_t* stream) {
  GNISIM_REQUIRE(on_failure);
  GNISIM_REQUIRE(stream);
  return for_runtime(__func__, [&](const Runtime& runtime) {
    *stream =
        new dmappx_stream((flags & DMAPPX_STREAM_INTERNAL) != 0, runtime.unsynced.is_checking(), on_failure);
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmappx_stream_destroy(const char* call, dmappx_stream_t stream) {
  const dmapp_return_t result = dmappx_stream_wait(call, stream);
  delete stream;
  return result;
}

dmapp_return_t dmappx_stream_fence(const char* call, dmappx_stream_t stream) {
  return for_runtime(call, [&](const Runtime& runtime) {
    stream->fence(runtime.transport);
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t dmappx_stream_wait(const char* call, dmappx_stream_t stream) {
  return for_runtime(call, [&](Runtime& runtime) { return complete_so_far(runtime, stream->posts); });
}

dmapp_return_t dmappx_put(const dmappx_transfer_t* transfer, const void* source, uint64_t bytes) {
  return move_run(*transfer, Direction::put, source, bytes);
}

dmapp_return_t dmappx_get(const dmappx_transfer_t* transfer, void* target, uint64_t bytes) {
  return move_run(*transfer, Direction::get, target, bytes);
}

dmapp_return_t dmappx_iput(const dmappx_transfer_t* transfer, const void* source,
                           const dmappx_strides_t* strides) {
  return move_strided(*transfer, Direction::put, source, *strides);
}

dmapp_return_t dmappx_iget(const dmappx_transfer_t* transfer, void* target, const dmappx_strides_t* strides) {
  return move_strided(*transfer, Direction::get, target, *strides);
}

dmapp_return_t dmappx_amo(const dmappx_transfer_t* transfer, void* old, const dmappx_amo_t* amo) {
  return with_remote(
      *transfer,
      amo->bytes, [&](Runtime & runtime, const RemoteAddress& word) __attribute__((always_inline)) {
        gni_post_descriptor_t descriptor;
        const dmapp_return_t result = describe_amo(descriptor, transfer->call, runtime, word, old, *amo);
        return result != DMAPP_RC_SUCCESS
                   ? result
                   : post_single(*transfer, runtime, Direction::put, word.endpoint, descriptor);
      });
}

dmapp_return_t dmappx_put_signal(const dmappx_transfer_t* transfer, const void* source, uint64_t bytes,
                                 const void* word, const dmapp_seg_desc_t* word_segment,
                                 const dmappx_amo_t* amo) {
  return with_remote(*transfer, bytes, [&](Runtime& runtime, const RemoteAddress& remote) {
    RemoteAddress remote_word{};
    gni_post_descriptor_t signal{};
    dmapp_return_t result =
        runtime.network.locate(transfer->call, word, amo->bytes, word_segment, transfer->pe, remote_word);
    if (result == DMAPP_RC_SUCCESS)
      result = describe_amo(signal, transfer->call, runtime, remote_word, nullptr, *amo);
    if (result != DMAPP_RC_SUCCESS) return result;
    StreamRequest request(*transfer, runtime, bytes, Direction::put);
    post_run(request, runtime, Direction::put, remote, static_cast<const std::byte*>(source), bytes);
    request.post_signal(remote_word.endpoint, signal);
    return request.finish();
  });
}
