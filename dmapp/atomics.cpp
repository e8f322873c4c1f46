// The ten AMOs. They use first-generation commands, which both chips have.
#include "request.hpp"

using namespace gnisim::dmapp;

namespace {

struct Amo {
  gni_fma_cmd_type_t command;
  int64_t first;
  int64_t second;
};

// `old` is where a fetching AMO stores the word's old value.
[[gnu::always_inline]] inline dmapp_return_t apply(const Call& call, bool fetches, void* old, void* word,
                                                   dmapp_seg_desc_t* segment, dmapp_pe_t pe, Amo amo) {
  return transfer(
      call, {pe, sizeof(int64_t)}, [&](Runtime & runtime) __attribute__((always_inline)) {
        if (fetches && old == nullptr) return reject_null(call.name, "target_addr");
        RemoteAddress remote{};
        if (const dmapp_return_t result =
                runtime.network.locate(call.name, word, sizeof(int64_t), segment, pe, remote);
            result != DMAPP_RC_SUCCESS)
          return result;
        if ((address_of(word) | address_of(old)) % sizeof(int64_t) != 0) {
          return reject(call.name, DMAPP_RC_ALIGNMENT_ERROR, "%p is not 8-byte aligned",
                        address_of(word) % sizeof(int64_t) != 0 ? word : old);
        }
        gni_post_descriptor_t descriptor;
        describe_post(descriptor, GNI_POST_AMO, runtime.attributes.routing().put_mode, remote, old,
                      sizeof(int64_t));
        descriptor.local_mem_hndl = runtime.network.local_handle();
        descriptor.amo_cmd = amo.command;
        descriptor.first_operand = static_cast<uint64_t>(amo.first);
        descriptor.second_operand = static_cast<uint64_t>(amo.second);
        return post_alone(call, runtime, remote.endpoint, descriptor);
      });
}

}  // namespace

#define GNISIM_AMO_PAIR(name, NAME)                                                                         \
  GNISIM_THREE_FORMS(                                                                                       \
      dmapp_a##name##_qw, (GNISIM_PUT_PARAMETERS, int64_t operand),                                         \
      apply(call, false, nullptr, target_addr, target_seg, target_pe, {GNI_FMA_ATOMIC_##NAME, operand, 0})) \
  GNISIM_THREE_FORMS(dmapp_af##name##_qw, (GNISIM_GET_PARAMETERS, int64_t operand),                         \
                     apply(call, true, target_addr, source_addr, source_seg, source_pe,                     \
                           {GNI_FMA_ATOMIC_F##NAME, operand, 0}))

GNISIM_AMO_PAIR(add, ADD)
GNISIM_AMO_PAIR(and, AND)
GNISIM_AMO_PAIR(or, OR)
GNISIM_AMO_PAIR(xor, XOR)

GNISIM_THREE_FORMS(dmapp_afax_qw, (GNISIM_GET_PARAMETERS, int64_t andMask, int64_t xorMask),
                   apply(call, true, target_addr, source_addr, source_seg, source_pe,
                         {GNI_FMA_ATOMIC_FAX, andMask, xorMask}))

GNISIM_THREE_FORMS(dmapp_acswap_qw, (GNISIM_GET_PARAMETERS, int64_t comperand, int64_t swaperand),
                   apply(call, true, target_addr, source_addr, source_seg, source_pe,
                         {GNI_FMA_ATOMIC_CSWAP, comperand, swaperand}))
