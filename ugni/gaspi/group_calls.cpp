// The routines for groups and collectives.
#include "runtime.hpp"
#include "ugni/conduit/combiners.hpp"

namespace gnisim::gaspi {
namespace {

// By gaspi_datatype_t, and by gaspi_operation_t.
constexpr std::array datatypes = {element_type<int>,    element_type<unsigned>, element_type<float>,
                                  element_type<double>, element_type<long>,     element_type<unsigned long>};
constexpr std::array operations = {Operator::min, Operator::max, Operator::sum};

std::span<const std::byte> operands_of(const Runtime& runtime, const void* send, const void* receive,
                                       gaspi_number_t count, gaspi_size_t element_size) {
  require_pointer(send, "send");
  require_pointer(receive, "receive");
  const gaspi_config_t& config = runtime.config;
  if (count > config.allreduce_elem_max)
    reject(GASPI_ERR_INV_NUM, "%u elements are over allreduce_elem_max, %u", count,
           config.allreduce_elem_max);
  if (count != 0 && element_size > config.allreduce_buf_size / count)
    reject(GASPI_ERR_INV_SIZE, "%u elements of %lu bytes are over allreduce_buf_size, %lu", count,
           element_size, config.allreduce_buf_size);
  return {static_cast<const std::byte*>(send), count * element_size};
}

gaspi_return_t meet(const Collective& collective, gaspi_group_t group, gaspi_timeout_t timeout) {
  return with_deadline(collective.call, timeout, [&](Runtime& runtime, Deadline& deadline) {
    return runtime.groups.run(group, collective, deadline);
  });
}

}  // namespace

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

GNISIM_GASPI(group_create, (gaspi_group_t * group)) {
  return give_from_runtime(GNISIM_CALL, group, [](Runtime& runtime) { return runtime.groups.create(); });
}

GNISIM_GASPI(group_delete, (gaspi_group_t group)) {
  return with_runtime(GNISIM_CALL, [&](Runtime& runtime) { runtime.groups.remove(group); });
}

GNISIM_GASPI(group_add, (gaspi_group_t group, gaspi_rank_t rank)) {
  return with_runtime(GNISIM_CALL, [&](Runtime& runtime) { runtime.groups.add(group, rank); });
}

GNISIM_GASPI(group_num, (gaspi_number_t * count)) {
  return give_from_runtime(GNISIM_CALL, count, [](const Runtime& runtime) { return runtime.groups.count(); });
}

GNISIM_GASPI(group_size, (gaspi_group_t group, gaspi_number_t* count)) {
  return give_from_runtime(GNISIM_CALL, count,
                           [=](const Runtime& runtime) { return runtime.groups.members_of(group)->size(); });
}

GNISIM_GASPI(group_ranks, (gaspi_group_t group, gaspi_rank_t* ranks)) {
  return with_runtime(GNISIM_CALL, [&](const Runtime& runtime) {
    std::ranges::copy(*runtime.groups.members_of(group), require_pointer(ranks, "ranks"));
  });
}

GNISIM_GASPI(group_commit, (gaspi_group_t group, gaspi_timeout_t timeout)) {
  return meet({.call = GNISIM_CALL, .is_commit = true}, group, timeout);
}

GNISIM_GASPI(barrier, (gaspi_group_t group, gaspi_timeout_t timeout)) {
  const Stopwatch stopwatch(Counter::time_in_barrier);
  const gaspi_return_t result = meet({GNISIM_CALL}, group, timeout);
  if (result == GASPI_SUCCESS) tally(Counter::barriers);
  return result;
}

GNISIM_GASPI(allreduce, (gaspi_pointer_t send, gaspi_pointer_t receive, gaspi_number_t count,
                         gaspi_operation_t operation, gaspi_datatype_t datatype, gaspi_group_t group,
                         gaspi_timeout_t timeout)) {
  const char* call = GNISIM_CALL;
  return with_deadline(call, timeout, [&](Runtime& runtime, Deadline& deadline) {
    const uint32_t type = number_of(datatype);
    const uint32_t op = number_of(operation);
    if (type >= datatypes.size() || op >= operations.size())
      reject(GASPI_ERROR, "there is no operation %u on the datatype %u", op, type);
    const auto combine = [count, combiner = datatypes[type].combiner_for(operations[op])](Bytes& into,
                                                                                          const Bytes& from) {
      combiner(into.data(), from.data(), count);
      return true;
    };
    return runtime.groups.run(
        group,
        {call, uint64_t{type} << 32 | op, operands_of(runtime, send, receive, count, datatypes[type].bytes),
         receive, combine},
        deadline);
  });
}

GNISIM_GASPI(allreduce_user, (gaspi_pointer_t send, gaspi_pointer_t receive, gaspi_number_t count,
                              gaspi_size_t element_size, gaspi_reduce_operation_t operation,
                              gaspi_reduce_state_t state, gaspi_group_t group, gaspi_timeout_t timeout)) {
  const char* call = GNISIM_CALL;
  return with_deadline(call, timeout, [&](Runtime& runtime, Deadline& deadline) {
    require_pointer(operation, "operation");
    const auto combine = [=](Bytes& into, const Bytes& from) {
      Bytes result(into.size());
      const bool has_succeeded = operation(into.data(), const_cast<std::byte*>(from.data()), result.data(),
                                           state, count, element_size, timeout) == GASPI_SUCCESS;
      into = std::move(result);
      return has_succeeded;
    };
    return runtime.groups.run(
        group, {call, count, operands_of(runtime, send, receive, count, element_size), receive, combine},
        deadline);
  });
}
