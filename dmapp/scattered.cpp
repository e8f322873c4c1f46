// Strided and indexed transfers. One post moves up to GNISIM_PIECES_MAX elements.
#include <algorithm>

#include "request.hpp"

using namespace gnisim::dmapp;

namespace {

// A pattern says where the elements lie at both ends. Its strides and indexes count elements, not bytes.
struct Pattern {
  ptrdiff_t local_stride;
  ptrdiff_t remote_stride;
  bool is_indexed;
  const ptrdiff_t* remote_indexes;
};

Pattern strided(ptrdiff_t local, ptrdiff_t remote) { return {local, remote, false, nullptr}; }
Pattern indexed(const ptrdiff_t* indexes) { return {1, 1, true, indexes}; }

// Gives the bytes from the remote address to the end of the farthest element.
dmapp_return_t measure_span(const char* call, const Pattern& pattern, uint64_t nelems, uint64_t element,
                            uint64_t& span) {
  if (pattern.local_stride < 1 || pattern.remote_stride < 1) {
    return reject(call, DMAPP_RC_INVALID_PARAM,
                  "the strides are %td here and %td there; each must be at least 1", pattern.local_stride,
                  pattern.remote_stride);
  }
  uint64_t last = 0;
  bool overflows = __builtin_mul_overflow(nelems - 1, pattern.remote_stride, &last);
  if (pattern.is_indexed) {
    if (pattern.remote_indexes == nullptr) return reject_null(call, "the index array");
    const auto [lowest, highest] =
        std::minmax_element(pattern.remote_indexes, pattern.remote_indexes + nelems);
    if (*lowest < 0)
      return reject(call, DMAPP_RC_INVALID_PARAM, "index number %td is %td; none may be negative",
                    lowest - pattern.remote_indexes, *lowest);
    last = static_cast<uint64_t>(*highest);
  }
  overflows |= last == UINT64_MAX || __builtin_mul_overflow(last + 1, element, &span);
  return overflows ? reject(call, DMAPP_RC_INVALID_PARAM, "the elements reach beyond any memory")
                   : DMAPP_RC_SUCCESS;
}

void post_pieces(Request& request, const Runtime& runtime, Direction direction, const RemoteAddress& remote,
                 std::byte* local, const Pattern& pattern, uint64_t nelems, uint64_t element) {
  const Routing routing = runtime.attributes.routing();
  std::vector<uint64_t> offsets(pattern.is_indexed ? std::min<uint64_t>(nelems, GNISIM_PIECES_MAX) : 0);
  gnisim_pieces_t pieces{0, static_cast<uint64_t>(pattern.local_stride) * element,
                         static_cast<uint64_t>(pattern.remote_stride) * element,
                         pattern.is_indexed ? offsets.data() : nullptr};
  for (uint64_t done = 0; done < nelems; done += pieces.count) {
    pieces.count = static_cast<uint32_t>(std::min<uint64_t>(nelems - done, GNISIM_PIECES_MAX));
    for (size_t index = 0; pattern.is_indexed && index < pieces.count; ++index)
      offsets[index] = static_cast<uint64_t>(pattern.remote_indexes[done + index]) * element;
    gni_post_descriptor_t descriptor{};
    describe_post(descriptor, direction == Direction::put ? GNI_POST_FMA_PUT : GNI_POST_FMA_GET,
                  direction == Direction::put ? routing.put_mode : routing.get_mode,
                  remote + (pattern.is_indexed ? 0 : done * pieces.remote_stride),
                  local + done * pieces.local_stride, element);
    descriptor.local_mem_hndl = runtime.network.local_handle();
    descriptor.cq_mode |= GNISIM_CQMODE_PIECES;
    descriptor.next_descr = &pieces;
    request.post(remote.endpoint, descriptor);
  }
}

dmapp_return_t move(const Call& call, Direction direction, void* remote_buffer, dmapp_seg_desc_t* segment,
                    dmapp_pe_t pe, void* local, const Pattern& pattern, uint64_t nelems,
                    const dmapp_type_t& type) {
  return transfer(call, {pe, nelems, number_of(type)}, [&](Runtime& runtime) {
    uint64_t element = 0;
    uint64_t bytes = 0;
    if (const dmapp_return_t result = measure(call.name, nelems, type, element, bytes);
        result != DMAPP_RC_SUCCESS)
      return result;
    if (direction == Direction::get && pattern.is_indexed && element == 1)
      return reject(call.name, DMAPP_RC_NOT_SUPPORTED, "it cannot move DMAPP_BYTE");
    if (bytes == 0) return transfer_nothing(call, runtime, direction, pe);
    if (local == nullptr) return reject_null(call.name, "the local address");
    uint64_t span = 0;
    RemoteAddress remote{};
    dmapp_return_t result = measure_span(call.name, pattern, nelems, element, span);
    if (result == DMAPP_RC_SUCCESS)
      result = runtime.network.locate(call.name, remote_buffer, span, segment, pe, remote);
    if (result != DMAPP_RC_SUCCESS) return result;
    if (direction == Direction::get && (address_of(remote_buffer) | address_of(local) | bytes) % 4 != 0) {
      return reject(call.name, DMAPP_RC_ALIGNMENT_ERROR,
                    "%" PRIu64 " bytes from %p to %p: all three must be multiples of 4", bytes, remote_buffer,
                    local);
    }
    Request request(call, runtime, bytes);
    if (!pattern.is_indexed && pattern.local_stride == 1 && pattern.remote_stride == 1) {
      post_run(request, runtime, direction, remote, static_cast<std::byte*>(local), bytes);
    } else {
      post_pieces(request, runtime, direction, remote, static_cast<std::byte*>(local), pattern, nelems,
                  element);
    }
    return request.finish();
  });
}

}  // namespace

GNISIM_THREE_FORMS(dmapp_iput,
                   (GNISIM_PUT_PARAMETERS, void* source_addr, ptrdiff_t tst, ptrdiff_t sst, uint64_t nelems,
                    dmapp_type_t type),
                   move(call, Direction::put, target_addr, target_seg, target_pe, source_addr,
                        strided(sst, tst), nelems, type))

GNISIM_THREE_FORMS(dmapp_iget,
                   (GNISIM_GET_PARAMETERS, ptrdiff_t tst, ptrdiff_t sst, uint64_t nelems, dmapp_type_t type),
                   move(call, Direction::get, source_addr, source_seg, source_pe, target_addr,
                        strided(tst, sst), nelems, type))

GNISIM_THREE_FORMS(dmapp_ixput,
                   (GNISIM_PUT_PARAMETERS, void* source_addr, ptrdiff_t* tidx, uint64_t nelems,
                    dmapp_type_t type),
                   move(call, Direction::put, target_addr, target_seg, target_pe, source_addr, indexed(tidx),
                        nelems, type))

GNISIM_THREE_FORMS(dmapp_ixget, (GNISIM_GET_PARAMETERS, ptrdiff_t* sidx, uint64_t nelems, dmapp_type_t type),
                   move(call, Direction::get, source_addr, source_seg, source_pe, target_addr, indexed(sidx),
                        nelems, type))
