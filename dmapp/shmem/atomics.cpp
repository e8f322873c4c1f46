#include "atomics.hpp"

namespace gnisim::shmem {

void post_amo(const Call& call, dmappx_form_t form, void* old, const char* parameter, const void* word,
              const dmappx_amo_t& amo, int pe) {
  const Context& context = context_of(call);
  const int target = target_of(call, context, pe);
  const dmappx_transfer_t transfer{
      call.name, context.stream, word, segment_of(call.name, parameter, word, amo.bytes), target, form};
  require_alignment(call.name, parameter, word, amo.bytes);
  require_alignment(call.name, "fetch", old, amo.bytes);
  post_on(call, context, form != DMAPPX_NON_BLOCKING ? GNISIM_CALL_BLOCKING : 0,
          [&] { return dmappx_amo(&transfer, old, &amo); });
}

}  // namespace gnisim::shmem
