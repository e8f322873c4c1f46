#include "rma.hpp"

#include <cstring>

namespace gnisim::shmem {
namespace {

// In SHMEM not even a put or a get of one word is atomic.
constexpr uint32_t flags_of(dmappx_form_t form) {
  return GNISIM_CALL_NOT_ATOMIC | (form != DMAPPX_NON_BLOCKING ? GNISIM_CALL_BLOCKING : 0);
}

[[gnu::always_inline]] inline void put_run(const Call& call, dmappx_form_t form, void* dest,
                                           const void* source, size_t nelems, int pe) {
  const Context& context = context_of(call);
  const int target = target_of(call, context, pe);
  const size_t bytes = bytes_of(call.name, nelems, call.element);
  if (bytes == 0) return;
  const dmappx_transfer_t transfer{
      call.name, context.stream, dest, segment_of(call.name, "dest", dest, bytes), target, form};
  require_pointer(call.name, "source", source);
  post_on(call, context, flags_of(form), [&] { return dmappx_put(&transfer, source, bytes); });
}

[[gnu::always_inline]] inline void get_run(const Call& call, dmappx_form_t form, void* dest,
                                           const void* source, size_t nelems, int pe) {
  const Context& context = context_of(call);
  const int target = target_of(call, context, pe);
  const size_t bytes = bytes_of(call.name, nelems, call.element);
  if (bytes == 0) return;
  const dmappx_transfer_t transfer{
      call.name, context.stream, source, segment_to_read(call.name, source, bytes), target, form};
  require_pointer(call.name, "dest", dest);
  if (transfer.segment == nullptr) [[unlikely]]
    return static_cast<void>(std::memcpy(dest, source, bytes));
  post_on(call, context, flags_of(form) | GNISIM_CALL_UNFENCED,
          [&] { return dmappx_get(&transfer, dest, bytes); });
}

void put_with_signal(const Call& call, dmappx_form_t form, void* dest, const void* source, size_t nelems,
                     const Signal& signal, int pe) {
  const Context& context = context_of(call);
  const int target = target_of(call, context, pe);
  const size_t bytes = bytes_of(call.name, nelems, call.element);
  if (signal.op != SHMEM_SIGNAL_SET && signal.op != SHMEM_SIGNAL_ADD)
    end_job(call.name, "sig_op is %d, not SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD", signal.op);
  const dmappx_amo_t amo{signal.op == SHMEM_SIGNAL_SET ? DMAPPX_SWAP : DMAPPX_ADD, sizeof signal.value,
                         signal.value};
  const dmapp_seg_desc_t* signal_segment = segment_of(call.name, "sig_addr", signal.address, amo.bytes);
  require_alignment(call.name, "sig_addr", signal.address, amo.bytes);
  dmappx_transfer_t transfer{call.name, context.stream, signal.address, signal_segment, target, form};
  if (bytes != 0) {
    transfer.address = dest;
    transfer.segment = segment_of(call.name, "dest", dest, bytes);
    require_pointer(call.name, "source", source);
    if (address_of(signal.address) + amo.bytes > address_of(dest) &&
        address_of(signal.address) < address_of(dest) + bytes)
      end_job(call.name, "sig_addr (%p) lies within dest", static_cast<void*>(signal.address));
  }
  post_on(call, context, flags_of(form) | GNISIM_CALL_SIGNAL,
          [&] { return dmappx_put_signal(&transfer, source, bytes, signal.address, signal_segment, &amo); });
}

}  // namespace

void put_blocking(const Call& call, void* dest, const void* source, size_t nelems, int pe) {
  put_run(call, DMAPPX_BUFFERED, dest, source, nelems, pe);
}

void put_nbi(const Call& call, void* dest, const void* source, size_t nelems, int pe) {
  put_run(call, DMAPPX_NON_BLOCKING, dest, source, nelems, pe);
}

void get_blocking(const Call& call, void* dest, const void* source, size_t nelems, int pe) {
  get_run(call, DMAPPX_BLOCKING, dest, source, nelems, pe);
}

void get_nbi(const Call& call, void* dest, const void* source, size_t nelems, int pe) {
  get_run(call, DMAPPX_NON_BLOCKING, dest, source, nelems, pe);
}

void put_signal(const Call& call, void* dest, const void* source, size_t nelems, const Signal& signal,
                int pe) {
  put_with_signal(call, DMAPPX_BUFFERED, dest, source, nelems, signal, pe);
}

void put_signal_nbi(const Call& call, void* dest, const void* source, size_t nelems, const Signal& signal,
                    int pe) {
  put_with_signal(call, DMAPPX_NON_BLOCKING, dest, source, nelems, signal, pe);
}

void put_strided(const Call& call, void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst,
                 size_t nelems, int pe) {
  const Context& context = context_of(call);
  const int target = target_of(call, context, pe);
  if (nelems == 0) return;
  span_of(call.name, "sst", nelems, sst, call.element);
  const size_t span = span_of(call.name, "dst", nelems, dst, call.element);
  const dmappx_transfer_t transfer{call.name, context.stream, dest, segment_of(call.name, "dest", dest, span),
                                   target,    DMAPPX_BUFFERED};
  require_pointer(call.name, "source", source);
  const dmappx_strides_t strides{nelems, call.element, sst, dst};
  post_on(call, context, flags_of(transfer.form), [&] { return dmappx_iput(&transfer, source, &strides); });
}

void get_strided(const Call& call, void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst,
                 size_t nelems, int pe) {
  const Context& context = context_of(call);
  const int target = target_of(call, context, pe);
  if (nelems == 0) return;
  span_of(call.name, "dst", nelems, dst, call.element);
  const size_t span = span_of(call.name, "sst", nelems, sst, call.element);
  const dmappx_transfer_t transfer{
      call.name, context.stream, source, segment_to_read(call.name, source, span), target, DMAPPX_BLOCKING};
  require_pointer(call.name, "dest", dest);
  if (transfer.segment == nullptr) {
    for (size_t index = 0; index < nelems; ++index)
      std::memcpy(static_cast<char*>(dest) + index * dst * call.element,
                  static_cast<const char*>(source) + index * sst * call.element, call.element);
    return;
  }
  const dmappx_strides_t strides{nelems, call.element, dst, sst};
  post_on(call, context, flags_of(transfer.form) | GNISIM_CALL_UNFENCED,
          [&] { return dmappx_iget(&transfer, dest, &strides); });
}

}  // namespace gnisim::shmem
