// The routines for segments.
#include "runtime.hpp"

namespace gnisim::gaspi {
namespace {

void* memory_for(gaspi_alloc_t policy) {
  if (policy > GASPI_MEM_INITIALIZED)
    reject(GASPI_ERROR, "the policy %u asks for a GPU's memory, or is unknown", policy);
  return nullptr;
}

gaspi_return_t tally_success(gaspi_return_t result, Counter counter) {
  if (result == GASPI_SUCCESS) tally(counter);
  return result;
}

// Adds the segment, registers it with each member and waits for them all, or goes on with that.
gaspi_return_t share_segment(const char* call, Runtime& runtime, gaspi_segment_id_t id, void* bound,
                             gaspi_size_t size, gaspi_group_t group, Deadline& deadline) {
  // Some members may bind memory while others allocate it.
  const Collective meeting{"gaspi_segment_create"};
  runtime.groups.require_ready(group, meeting);
  if (id >= runtime.creations.size() || !runtime.creations[id]) {
    runtime.segments.add(id, bound, size);
    runtime.creations[id] = Runtime::Creation{};
  }
  Runtime::Creation& creation = *runtime.creations[id];
  const Groups::Members members = runtime.groups.members_of(group);
  for (; creation.members_told < members->size(); ++creation.members_told) {
    const gaspi_return_t result =
        runtime.segments.register_with(call, id, (*members)[creation.members_told], deadline);
    if (result == GASPI_TIMEOUT) return result;
    creation.has_failed |= result != GASPI_SUCCESS;
  }
  const gaspi_return_t result = runtime.groups.run(group, meeting, deadline);
  if (result == GASPI_TIMEOUT) return result;
  const bool has_failed = std::exchange(runtime.creations[id], std::nullopt)->has_failed;
  if (!has_failed && result == GASPI_SUCCESS) return result;
  // The survivors of a death try again with the same id.
  runtime.segments.remove(id);
  return has_failed ? GASPI_ERROR : result;
}

}  // namespace

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

GNISIM_GASPI(segment_alloc, (gaspi_segment_id_t segment, gaspi_size_t size, gaspi_alloc_t policy)) {
  const auto add = [&](Runtime& runtime) { runtime.segments.add(segment, memory_for(policy), size); };
  return tally_success(with_runtime(GNISIM_CALL, add, {-1, size}), Counter::segment_allocs);
}

GNISIM_GASPI(segment_bind, (gaspi_segment_id_t segment, gaspi_pointer_t memory, gaspi_size_t size,
                            gaspi_memory_description_t /*description*/)) {
  const auto add = [&](Runtime& runtime) {
    runtime.segments.add(segment, require_pointer(memory, "memory"), size);
  };
  return tally_success(with_runtime(GNISIM_CALL, add, {-1, size}), Counter::segment_binds);
}

GNISIM_GASPI(segment_create, (gaspi_segment_id_t segment, gaspi_size_t size, gaspi_group_t group,
                              gaspi_timeout_t timeout, gaspi_alloc_t policy)) {
  const char* call = GNISIM_CALL;
  const auto share = [&](Runtime& runtime, Deadline& deadline) {
    return share_segment(call, runtime, segment, memory_for(policy), size, group, deadline);
  };
  return tally_success(with_deadline(call, timeout, share, {-1, size}), Counter::segment_creates);
}

GNISIM_GASPI(segment_use,
             (gaspi_segment_id_t segment, gaspi_pointer_t memory, gaspi_size_t size, gaspi_group_t group,
              gaspi_timeout_t timeout, gaspi_memory_description_t /*description*/)) {
  const char* call = GNISIM_CALL;
  const auto share = [&](Runtime& runtime, Deadline& deadline) {
    return share_segment(call, runtime, segment, require_pointer(memory, "memory"), size, group, deadline);
  };
  return tally_success(with_deadline(call, timeout, share, {-1, size}), Counter::segment_uses);
}

GNISIM_GASPI(segment_register, (gaspi_segment_id_t segment, gaspi_rank_t rank, gaspi_timeout_t timeout)) {
  const char* call = GNISIM_CALL;
  const auto tell = [&](Runtime& runtime, Deadline& deadline) {
    runtime.network.require_rank(rank);
    return runtime.segments.register_with(call, segment, rank, deadline);
  };
  return tally_success(with_deadline(call, timeout, tell, {rank}), Counter::segment_registers);
}

GNISIM_GASPI(segment_delete, (gaspi_segment_id_t segment)) {
  const auto remove = [&](Runtime& runtime) {
    runtime.segments.remove(segment);
    runtime.creations[segment].reset();
  };
  return tally_success(with_runtime(GNISIM_CALL, remove), Counter::segment_deletes);
}

GNISIM_GASPI(segment_ptr, (gaspi_segment_id_t segment, gaspi_pointer_t* memory)) {
  return give_from_runtime(GNISIM_CALL, memory,
                           [=](const Runtime& runtime) { return runtime.segments.local(segment, 0, 0); });
}

GNISIM_GASPI(segment_size, (gaspi_segment_id_t segment, gaspi_rank_t rank, gaspi_size_t* size)) {
  return give_from_runtime(GNISIM_CALL, size, [=](const Runtime& runtime) {
    return runtime.segments.of_rank(segment, rank, GASPI_ERR_INV_SEG).size;
  });
}

GNISIM_GASPI(segment_num, (gaspi_number_t * count)) {
  return give_from_runtime(GNISIM_CALL, count,
                           [](const Runtime& runtime) { return runtime.segments.ids().size(); });
}

GNISIM_GASPI(segment_avail_local, (gaspi_segment_id_t * segment)) {
  return give_from_runtime(GNISIM_CALL, segment,
                           [](const Runtime& runtime) { return runtime.segments.free_id(); });
}

GNISIM_GASPI(segment_list, (gaspi_number_t count, gaspi_segment_id_t* segments)) {
  return with_runtime(GNISIM_CALL, [&](const Runtime& runtime) {
    require_pointer(segments, "segments");
    const std::vector<gaspi_segment_id_t> ids = runtime.segments.ids();
    if (count != ids.size())
      reject(GASPI_ERROR, "the count is %u, but there are %zu segments", count, ids.size());
    std::ranges::copy(ids, segments);
  });
}
