// Transfers of one run of bytes: to or from one PE, with a flag, or with a list of PEs.
#include <span>

#include "request.hpp"

using namespace gnisim::dmapp;

namespace {

// The remote end of a transfer, as the program describes it.
struct RemoteBuffer {
  void* address;
  dmapp_seg_desc_t* segment;
};

[[gnu::noinline]] dmapp_return_t move_in_parts(Call call, Runtime& runtime, Direction direction,
                                               RemoteAddress remote, std::byte* local, uint64_t bytes) {
  Request request(call, runtime, bytes);
  post_run(request, runtime, direction, remote, local, bytes);
  return request.finish();
}

[[gnu::always_inline]] inline dmapp_return_t move_any(const Call& call, Direction direction,
                                                      RemoteBuffer remote_buffer, dmapp_pe_t pe, void* local,
                                                      uint64_t nelems, const dmapp_type_t& type) {
  return transfer(
      call, {pe, nelems, number_of(type)}, [&](Runtime & runtime) __attribute__((always_inline)) {
        uint64_t element = 0;
        uint64_t bytes = 0;
        if (const dmapp_return_t result = measure(call.name, nelems, type, element, bytes);
            result != DMAPP_RC_SUCCESS)
          return result;
        if (bytes == 0) return transfer_nothing(call, runtime, direction, pe);
        if (local == nullptr) return reject_null(call.name, "the local address");
        RemoteAddress remote{};
        if (const dmapp_return_t result = runtime.network.locate(call.name, remote_buffer.address, bytes,
                                                                 remote_buffer.segment, pe, remote);
            result != DMAPP_RC_SUCCESS)
          return result;
        if (bytes > post_bytes_max) [[unlikely]]
          return move_in_parts(call, runtime, direction, remote, static_cast<std::byte*>(local), bytes);
        gni_post_descriptor_t descriptor;
        describe_run(descriptor, runtime, runtime.attributes.routing(), direction, remote,
                     static_cast<std::byte*>(local), bytes, bytes);
        return post_alone(call, runtime, remote.endpoint, descriptor);
      });
}

// One word is the commonest transfer, so it gets its own copy of the code, in which the checks of the size
// fold away.
[[gnu::always_inline]] inline dmapp_return_t move(const Call& call, Direction direction,
                                                  RemoteBuffer remote_buffer, dmapp_pe_t pe, void* local,
                                                  uint64_t nelems, const dmapp_type_t& type) {
  if (nelems == 1 && number_of(type) == DMAPP_QW) [[likely]]
    return move_any(call, direction, remote_buffer, pe, local, 1, DMAPP_QW);
  return move_any(call, direction, remote_buffer, pe, local, nelems, type);
}

dmapp_return_t put_flag(const Call& call, RemoteBuffer remote_buffer, dmapp_pe_t pe, void* source,
                        uint64_t nelems, const dmapp_type_t& type, void* flag, uint64_t value) {
  return transfer(call, {pe, nelems, number_of(type)}, [&](Runtime& runtime) {
    uint64_t element = 0;
    uint64_t bytes = 0;
    RemoteAddress remote_flag{};
    dmapp_return_t result = measure(call.name, nelems, type, element, bytes);
    if (result == DMAPP_RC_SUCCESS)
      result = runtime.network.locate(call.name, flag, sizeof value, remote_buffer.segment, pe, remote_flag);
    RemoteAddress remote = remote_flag;
    if (result == DMAPP_RC_SUCCESS && bytes != 0)
      result =
          runtime.network.locate(call.name, remote_buffer.address, bytes, remote_buffer.segment, pe, remote);
    if (result != DMAPP_RC_SUCCESS) return result;
    if (source == nullptr && bytes != 0) return reject_null(call.name, "source_addr");
    if (address_of(flag) % sizeof value != 0)
      return reject(call.name, DMAPP_RC_ALIGNMENT_ERROR, "the flag at %p is not 8-byte aligned", flag);

    // Only FMA has a flag. A very long put is sent in order, so that the flag also follows its earlier parts.
    Request request(call, runtime, bytes);
    const uint16_t mode =
        bytes > post_bytes_max ? GNI_DLVMODE_IN_ORDER : runtime.attributes.routing().put_mode;
    for (uint64_t done = 0; done == 0 || done < bytes; done += post_bytes_max) {
      const bool is_last = bytes - done <= post_bytes_max;
      gni_post_descriptor_t descriptor{};
      describe_post(descriptor, is_last ? GNI_POST_FMA_PUT_W_SYNCFLAG : GNI_POST_FMA_PUT, mode, remote + done,
                    static_cast<std::byte*>(source) + done, std::min(bytes - done, post_bytes_max));
      descriptor.sync_flag_addr = remote_flag.address;
      descriptor.sync_flag_value = value;
      request.post(remote.endpoint, descriptor);
    }
    return request.finish();
  });
}

// With `one_block` every PE gets the same block; otherwise block i goes with entry i of the list.
dmapp_return_t move_with_list(const Call& call, Direction direction, bool one_block,
                              RemoteBuffer remote_buffer, std::span<const dmapp_pe_t> pes, void* local,
                              uint64_t nelems, const dmapp_type_t& type) {
  return transfer(call, {-1, nelems * pes.size(), number_of(type)}, [&](Runtime& runtime) {
    uint64_t element = 0;
    uint64_t bytes = 0;
    if (const dmapp_return_t result = measure(call.name, nelems, type, element, bytes);
        result != DMAPP_RC_SUCCESS)
      return result;
    if (bytes == 0 || pes.empty()) return Request(call, runtime, 0).finish();
    if (local == nullptr || pes.data() == nullptr)
      return reject_null(call.name, "the local address or the PE list");
    if (remote_buffer.segment != nullptr &&
        static_cast<SegmentKind>(remote_buffer.segment->flags) == SegmentKind::registered) {
      return reject(call.name, DMAPP_RC_INVALID_PARAM,
                    "%p is not symmetric; use the symmetric heap or the data segment", remote_buffer.address);
    }
    std::vector<RemoteAddress> remotes(pes.size());
    for (size_t index = 0; index < pes.size(); ++index) {
      if (const dmapp_return_t result = runtime.network.locate(
              call.name, remote_buffer.address, bytes, remote_buffer.segment, pes[index], remotes[index]);
          result != DMAPP_RC_SUCCESS)
        return result;
    }
    Request request(call, runtime, bytes * pes.size());
    for (size_t index = 0; index < pes.size(); ++index)
      post_run(request, runtime, direction, remotes[index],
               static_cast<std::byte*>(local) + (one_block ? 0 : index * bytes), bytes);
    return request.finish();
  });
}

}  // namespace

GNISIM_THREE_FORMS(dmapp_put, (GNISIM_PUT_PARAMETERS, void* source_addr, uint64_t nelems, dmapp_type_t type),
                   move(call, Direction::put, {target_addr, target_seg}, target_pe, source_addr, nelems,
                        type))

GNISIM_THREE_FORMS(dmapp_get, (GNISIM_GET_PARAMETERS, uint64_t nelems, dmapp_type_t type),
                   move(call, Direction::get, {source_addr, source_seg}, source_pe, target_addr, nelems,
                        type))

GNISIM_THREE_FORMS(dmapp_put_flag,
                   (GNISIM_PUT_PARAMETERS, void* source_addr, uint64_t nelems, dmapp_type_t type,
                    void* target_flag, uint64_t flag_value),
                   put_flag(call, {target_addr, target_seg}, target_pe, source_addr, nelems, type,
                            target_flag, flag_value))

#define GNISIM_PUT_TO_LIST(name, one_block)                                                            \
  GNISIM_THREE_FORMS(name,                                                                             \
                     (void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t* target_pe_list,     \
                      uint32_t num_target_pes, void* source_addr, uint64_t nelems, dmapp_type_t type), \
                     move_with_list(call, Direction::put, one_block, {target_addr, target_seg},        \
                                    {target_pe_list, num_target_pes}, source_addr, nelems, type))

GNISIM_PUT_TO_LIST(dmapp_put_ixpe, true)
GNISIM_PUT_TO_LIST(dmapp_scatter_ixpe, false)

GNISIM_THREE_FORMS(dmapp_gather_ixpe,
                   (void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                    dmapp_pe_t* source_pe_list, uint32_t num_source_pes, uint64_t nelems, dmapp_type_t type),
                   move_with_list(call, Direction::get, false, {source_addr, source_seg},
                                  {source_pe_list, num_source_pes}, target_addr, nelems, type))
