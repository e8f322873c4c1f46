// The posts of a strided or indexed transfer. One moves up to GNISIM_PIECES_MAX elements.
#pragma once

#include <algorithm>

#include "request.hpp"

namespace gnisim::dmapp {

// A pattern says where the elements lie at both ends. Its strides and indexes count elements, not bytes.
struct Pattern {
  ptrdiff_t local_stride;
  ptrdiff_t remote_stride;
  bool is_indexed;
  const ptrdiff_t* remote_indexes;
};

inline Pattern strided(ptrdiff_t local, ptrdiff_t remote) { return {local, remote, false, nullptr}; }
inline Pattern indexed(const ptrdiff_t* indexes) { return {1, 1, true, indexes}; }

// Gives the bytes from the remote address to the end of the farthest element.
inline dmapp_return_t measure_span(const char* call, const Pattern& pattern, uint64_t nelems,
                                   uint64_t element, uint64_t& span) {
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

template <class AnyRequest>
void post_pieces(AnyRequest& request, const Runtime& runtime, Direction direction,
                 const RemoteAddress& remote, const std::byte* local, const Pattern& pattern, uint64_t nelems,
                 uint64_t element) {
  const Routing routing = request.routing();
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

}  // namespace gnisim::dmapp
