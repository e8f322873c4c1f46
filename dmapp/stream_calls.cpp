// The streams of dmappx.h, and the transfers on them.
#include "pattern.hpp"
#include "stream_request.hpp"

using namespace gnisim::dmapp;

namespace {

// By dmappx_operator_t: the fetching commands of 8 bytes.
constexpr std::array<uint32_t, 7> amo_commands = {
    GNI_FMA_ATOMIC2_FIADD, GNI_FMA_ATOMIC2_FAND, GNI_FMA_ATOMIC2_FOR,   GNI_FMA_ATOMIC2_FXOR,
    GNI_FMA_ATOMIC2_FSWAP, GNI_FMA_ATOMIC2_FAX,  GNI_FMA_ATOMIC2_FCSWAP};

bool is_valid(const dmappx_amo_t& amo) {
  return number_of(amo.op) < amo_commands.size() && amo.bytes <= sizeof amo.first;
}

dmapp_return_t check_amo(const char* call, const dmappx_amo_t& amo) {
  return is_valid(amo) ? DMAPP_RC_SUCCESS
                       : reject(call, DMAPP_RC_INVALID_PARAM, "there is no AMO %u on %u bytes",
                                number_of(amo.op), amo.bytes);
}

[[gnu::always_inline]] inline uint32_t command_of(const dmappx_amo_t& amo, bool fetches) {
  // The other forms of a command differ from it in the same bits as those of this one.
  constexpr uint32_t without_fetch = GNI_FMA_ATOMIC2_FAND ^ GNI_FMA_ATOMIC2_AND;
  constexpr uint32_t narrow = GNI_FMA_ATOMIC2_FAND ^ GNI_FMA_ATOMIC2_FAND_S;
  // uGNI is fastest at this one.
  if (amo.op == DMAPPX_ADD && amo.bytes == 8 && fetches) [[likely]]
    return GNI_FMA_ATOMIC_FADD;
  return (amo_commands[amo.op] ^ (fetches ? 0 : without_fetch) ^ (amo.bytes < 8 ? narrow : 0)) |
         GNISIM_AMO_ANY_CHIP | (amo.bytes == 2 ? GNISIM_AMO_2_BYTES : 0);
}

[[gnu::always_inline]] inline void describe_amo(gni_post_descriptor_t& descriptor, const Runtime& runtime,
                                                const RemoteAddress& word, void* old,
                                                const dmappx_amo_t& amo) {
  gnisim::conduit::describe_amo(descriptor,
                                {command_of(amo, old != nullptr), amo.first, amo.second, amo.bytes},
                                StreamRequest::routing().put_mode, word, old, runtime.network.local_handle());
}

// Runs the body of an entry point, with the far end of its `span` bytes.
template <class Body>
dmapp_return_t with_remote(const dmappx_transfer_t& transfer, uint64_t span, Body body) {
  return for_runtime(transfer.call, [&](Runtime& runtime) {
    RemoteAddress remote{};
    const dmapp_return_t result =
        runtime.network.locate(transfer.call, transfer.address, span, transfer.segment, transfer.pe, remote);
    return result != DMAPP_RC_SUCCESS ? result : body(runtime, remote);
  });
}

[[gnu::noinline]] dmapp_return_t post_declined_in_stream(const dmappx_transfer_t& transfer,
                                                         Direction direction, gni_ep_handle_t endpoint,
                                                         gni_post_descriptor_t& descriptor,
                                                         gni_return_t posted) {
  if (posted != GNI_RC_NOT_DONE) return reject_ugni(transfer.call, posted);
  return guarded(transfer.call, [&] {
    StreamRequest request(transfer, *Runtime::get(), descriptor.length, direction);
    request.post_later(endpoint, descriptor);
    return request.finish();
  });
}

// Most calls are one small post to the heap, with no rule to ask and no fence to mind. Gives null for any
// other.
[[gnu::always_inline]] inline const Runtime* find_short_way(const dmappx_transfer_t& transfer, uint64_t bytes,
                                                            RemoteAddress& remote) {
  const Runtime* runtime = Runtime::get();
  const bool is_short = runtime != nullptr && *runtime->refusal_word == 0 && transfer.stream->is_plain() &&
                        bytes - 1 < DMAPP_OFFLOAD_THRESHOLD - 1 &&
                        runtime->network.find_in_heap(transfer.address, bytes, transfer.pe, remote);
  return is_short ? runtime : nullptr;
}

[[gnu::always_inline]] inline dmapp_return_t post_by_short_way(const dmappx_transfer_t& transfer,
                                                               Direction direction, gni_ep_handle_t endpoint,
                                                               gni_post_descriptor_t& descriptor) {
  if (transfer.form != DMAPPX_BLOCKING) descriptor.cq_mode |= GNISIM_CQMODE_LATE_FENCE;
  const gni_return_t posted = GNI_PostFma(endpoint, &descriptor);
  if (posted == GNI_RC_SUCCESS) [[likely]]
    return DMAPP_RC_SUCCESS;
  return post_declined_in_stream(transfer, direction, endpoint, descriptor, posted);
}

[[gnu::noinline]] dmapp_return_t move_any_run(const dmappx_transfer_t& transfer, Direction direction,
                                              const void* local, uint64_t bytes) {
  return with_remote(transfer, bytes, [&](Runtime& runtime, const RemoteAddress& remote) {
    StreamRequest request(transfer, runtime, bytes, direction);
    post_run(request, runtime, direction, remote, static_cast<const std::byte*>(local), bytes);
    return request.finish();
  });
}

[[gnu::always_inline]] inline dmapp_return_t move_run(const dmappx_transfer_t& transfer, Direction direction,
                                                      const void* local, uint64_t bytes) {
  RemoteAddress remote;
  const Runtime* runtime = find_short_way(transfer, bytes, remote);
  if (runtime == nullptr) [[unlikely]]
    return move_any_run(transfer, direction, local, bytes);
  gni_post_descriptor_t descriptor;
  describe_run(descriptor, *runtime, StreamRequest::routing(), direction, remote,
               static_cast<const std::byte*>(local), bytes, bytes);
  return post_by_short_way(transfer, direction, remote.endpoint, descriptor);
}

[[gnu::noinline]] dmapp_return_t apply_any_amo(const dmappx_transfer_t& transfer, void* old,
                                               const dmappx_amo_t& amo) {
  return with_remote(transfer, amo.bytes, [&](Runtime& runtime, const RemoteAddress& word) {
    if (const dmapp_return_t result = check_amo(transfer.call, amo); result != DMAPP_RC_SUCCESS)
      return result;
    gni_post_descriptor_t descriptor{};
    describe_amo(descriptor, runtime, word, old, amo);
    StreamRequest request(transfer, runtime, amo.bytes, Direction::put);
    request.post(word.endpoint, descriptor);
    return request.finish();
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
  RemoteAddress word;
  const Runtime* runtime = is_valid(*amo) ? find_short_way(*transfer, amo->bytes, word) : nullptr;
  if (runtime == nullptr) [[unlikely]]
    return apply_any_amo(*transfer, old, *amo);
  gni_post_descriptor_t descriptor;
  describe_amo(descriptor, *runtime, word, old, *amo);
  return post_by_short_way(*transfer, Direction::put, word.endpoint, descriptor);
}

dmapp_return_t dmappx_put_signal(const dmappx_transfer_t* transfer, const void* source, uint64_t bytes,
                                 const void* word, const dmapp_seg_desc_t* word_segment,
                                 const dmappx_amo_t* amo) {
  return with_remote(*transfer, bytes, [&](Runtime& runtime, const RemoteAddress& remote) {
    RemoteAddress remote_word{};
    gni_post_descriptor_t signal{};
    dmapp_return_t result =
        runtime.network.locate(transfer->call, word, amo->bytes, word_segment, transfer->pe, remote_word);
    if (result == DMAPP_RC_SUCCESS) result = check_amo(transfer->call, *amo);
    if (result != DMAPP_RC_SUCCESS) return result;
    describe_amo(signal, runtime, remote_word, nullptr, *amo);
    StreamRequest request(*transfer, runtime, bytes, Direction::put);
    post_run(request, runtime, Direction::put, remote, static_cast<const std::byte*>(source), bytes);
    request.post_signal(remote_word.endpoint, signal);
    return request.finish();
  });
}
