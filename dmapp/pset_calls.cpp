// The entry points of process sets and collectives.
#include <algorithm>

#include "entry.hpp"

using namespace gnisim::dmapp;

namespace {

// The tree is wide because, where PEs outnumber the cores, each of its levels costs all of them a time slice.
constexpr uint32_t default_radix = 8;
constexpr uint64_t known_modes =
    DMAPP_C_PSET_MODE_CONCAT | DMAPP_C_PSET_MODE_FAULT_TOLERANT | DMAPP_C_PSET_MODE_HW_OFFLOAD;

dmapp_return_t list_members(const char* call, const dmapp_c_pset_desc_t& description,
                            const dmapp_jobinfo_t& job, std::vector<dmapp_pe_t>& members) {
  const bool is_listed = number_of(description.type) == DMAPP_C_PSET_DELIMITER_VEC;
  if (!is_listed && number_of(description.type) != DMAPP_C_PSET_DELIMITER_STRIDED)
    return reject(call, DMAPP_RC_INVALID_PARAM, "there is no delimiter type %u", number_of(description.type));
  const uint32_t count = is_listed ? description.u.vec_type.n_pes : description.u.stride_type.n_pes;
  if (count == 0 || count > static_cast<uint32_t>(job.npes))
    return reject(call, DMAPP_RC_INVALID_PARAM, "n_pes is %u, not 1 to %d", count, job.npes);
  if (is_listed && description.u.vec_type.vec_pes == nullptr) return reject_null(call, "vec_pes");
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t pe = is_listed
                            ? description.u.vec_type.vec_pes[index]
                            : description.u.stride_type.base_pe + index * description.u.stride_type.stride_pe;
    if (pe >= static_cast<uint64_t>(job.npes))
      return reject(call, DMAPP_RC_INVALID_PARAM, "there is no PE %" PRIu64 " in a job of %d", pe, job.npes);
    members.push_back(static_cast<dmapp_pe_t>(pe));
  }
  if (is_listed) std::sort(members.begin(), members.end());
  if (const auto twice = std::adjacent_find(members.begin(), members.end()); twice != members.end())
    return reject(call, DMAPP_RC_INVALID_PARAM, "PE %d is a member twice", *twice);
  if (!std::binary_search(members.begin(), members.end(), job.pe))
    return reject(call, DMAPP_RC_INVALID_PARAM, "this PE is not a member");
  return DMAPP_RC_SUCCESS;
}

}  // namespace

dmapp_return_t dmapp_c_pset_create(dmapp_c_pset_desc_t* pdesc, uint64_t identifier, uint64_t modes,
                                   dmapp_c_pset_attrs_t* attrs, dmapp_c_pset_handle_t* pset_hndl) {
  GNISIM_REQUIRE(pdesc);
  GNISIM_REQUIRE(pset_hndl);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    if (identifier == 0) return reject(call, DMAPP_RC_INVALID_PARAM, "the identifier is 0");
    if ((modes & ~known_modes) != 0)
      return reject(call, DMAPP_RC_INVALID_PARAM, "the modes %#" PRIx64 " hold unknown bits", modes);
    if (attrs != nullptr && number_of(attrs->type) != DMAPP_C_PSET_ATTRS_VER1)
      return reject(call, DMAPP_RC_INVALID_PARAM, "there is no attribute type %u", number_of(attrs->type));
    const uint32_t radix =
        attrs != nullptr && attrs->u.type1.radix != 0 ? attrs->u.type1.radix : default_radix;
    std::vector<dmapp_pe_t> members;
    const dmapp_return_t result = list_members(call, *pdesc, runtime.network.job(), members);
    return result != DMAPP_RC_SUCCESS
               ? result
               : runtime.psets.create(call, identifier, std::move(members), radix, *pset_hndl);
  });
}

dmapp_return_t dmapp_c_pset_export(dmapp_c_pset_handle_t pset_hndl) {
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    return runtime.psets.export_to_members(call, pset_hndl);
  });
}

dmapp_return_t dmapp_c_pset_destroy(dmapp_c_pset_handle_t pset_hndl) {
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    // A program that only retries this call must still see the pset's traffic end.
    runtime.progress.advance();
    return runtime.psets.destroy(call, pset_hndl);
  });
}

dmapp_return_t dmapp_c_pset_test(dmapp_c_pset_handle_t pset_hndl) {
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    dmapp_return_t result = DMAPP_RC_NOT_DONE;
    runtime.progress.poll(
        [&] { return (result = runtime.psets.test(call, pset_hndl)) != DMAPP_RC_NOT_DONE; });
    return result;
  });
}

dmapp_return_t dmapp_c_pset_wait(dmapp_c_pset_handle_t pset_hndl) {
  return with_runtime(
      __func__, [&](const char* call, Runtime& runtime) { return runtime.psets.wait(call, pset_hndl); });
}

dmapp_return_t dmapp_c_pset_cancel_op(dmapp_c_pset_handle_t pset_hndl) {
  return with_runtime(
      __func__, [&](const char* call, Runtime& runtime) { return runtime.psets.cancel(call, pset_hndl); });
}

dmapp_return_t dmapp_c_barrier_join(dmapp_c_pset_handle_t pset_hndl) {
  return with_runtime(
      __func__, [&](const char* call, Runtime& runtime) { return runtime.psets.start(pset_hndl, {call}); });
}

dmapp_return_t dmapp_c_greduce_nelems_max(dmapp_c_type_t type, uint32_t* nelems_max) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(nelems_max);
  const size_t bytes = element_bytes(number_of(type));
  if (bytes == 0)
    return reject(__func__, DMAPP_RC_INVALID_PARAM, "the type %u is not a DMAPP_C_ type", number_of(type));
  *nelems_max = static_cast<uint32_t>(reduction_bytes_max / bytes);
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t dmapp_c_greduce_start(dmapp_c_pset_handle_t pset, void* in, void* out, uint32_t nelems,
                                     dmapp_c_type_t type, dmapp_c_op_t op) {
  GNISIM_REQUIRE(in);
  GNISIM_REQUIRE(out);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    const Combiner combiner = find_combiner(number_of(type), number_of(op));
    if (combiner == nullptr)
      return reject(call, DMAPP_RC_INVALID_PARAM, "the type %u does not take the operation %u",
                    number_of(type), number_of(op));
    const size_t element = element_bytes(number_of(type));
    if (nelems > reduction_bytes_max / element)
      return reject(call, DMAPP_RC_INVALID_PARAM, "nelems is %u, over this type's limit of %zu", nelems,
                    reduction_bytes_max / element);
    return runtime.psets.start(pset, {call, in, out, nelems, nelems * element, combiner});
  });
}
