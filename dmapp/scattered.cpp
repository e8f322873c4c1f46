// Strided and indexed transfers.
#include "pattern.hpp"

using namespace gnisim::dmapp;

namespace {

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
