#include "statistics.hpp"

#include <array>

#include "errors.hpp"

namespace gnisim::gaspi {
namespace {

struct CounterText {
  const char* name;
  const char* description;
};

// By Counter.
constexpr auto counter_texts = std::to_array<CounterText>({
    {"BytesWritten", "bytes that writes have posted"},
    {"BytesRead", "bytes that reads have posted"},
    {"NumberOfBarriers", "barriers that have ended"},
    {"NumberOfWaits", "calls of gaspi_wait"},
    {"NumberOfWrites", "writes without a notification"},
    {"NumberOfWriteNotifys", "writes with a notification"},
    {"NumberOfReads", "reads without a notification"},
    {"NumberOfReadNotifys", "reads with a notification"},
    {"NumberOfSegmentCreate", "calls of gaspi_segment_create that have succeeded"},
    {"NumberOfSegmentAlloc", "calls of gaspi_segment_alloc that have succeeded"},
    {"NumberOfSegmentRegister", "calls of gaspi_segment_register that have succeeded"},
    {"NumberOfSegmentDelete", "calls of gaspi_segment_delete that have succeeded"},
    {"NumberOfSegmentBind", "calls of gaspi_segment_bind that have succeeded"},
    {"NumberOfSegmentUse", "calls of gaspi_segment_use that have succeeded"},
    {"TimeInBarrier", "milliseconds in gaspi_barrier"},
    {"TimeInWait", "milliseconds in gaspi_wait"},
    {"TimeInWaitSome", "milliseconds in gaspi_notify_waitsome"},
    {"TimeWaitingInGaspi", "milliseconds in barriers and both kinds of wait"},
});

std::array<std::atomic<uint64_t>, counter_texts.size()> counters;

size_t index_of(gaspi_statistic_counter_t counter) {
  if (counter >= counters.size())
    reject(GASPI_ERROR, "there is no counter %u, only %zu", counter, counters.size());
  return counter;
}

uint64_t value_of(size_t index) {
  return counters[index] / (index >= static_cast<size_t>(Counter::time_in_barrier) ? 1'000'000 : 1);
}

}  // namespace

void add_to(Counter counter, uint64_t amount) { counters[static_cast<size_t>(counter)] += amount; }

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

GNISIM_GASPI(statistic_verbosity_level, (gaspi_number_t level)) {
  verbosity = level;
  return GASPI_SUCCESS;
}

GNISIM_GASPI(statistic_counter_max, (gaspi_number_t * count)) {
  return give(GNISIM_CALL, count, counters.size());
}

GNISIM_GASPI(statistic_counter_reset, (gaspi_statistic_counter_t counter)) {
  return guarded(GNISIM_CALL, [&] { counters[index_of(counter)] = 0; });
}

GNISIM_GASPI(statistic_counter_get,
             (gaspi_statistic_counter_t counter, gaspi_number_t /*argument*/, gaspi_ulong* value)) {
  return guarded(GNISIM_CALL, [&] { *require_pointer(value, "value") = value_of(index_of(counter)); });
}

GNISIM_GASPI(statistic_counter_info,
             (gaspi_statistic_counter_t counter, gaspi_statistic_argument_t* argument, gaspi_string_t* name,
              gaspi_string_t* description, gaspi_number_t* level)) {
  return guarded(GNISIM_CALL, [&] {
    const CounterText& text = counter_texts[index_of(counter)];
    if (argument == nullptr || name == nullptr || description == nullptr || level == nullptr)
      reject(GASPI_ERR_NULLPTR, "an output is NULL");
    *argument = GASPI_STATISTIC_ARGUMENT_NONE;
    *name = const_cast<char*>(text.name);
    *description = const_cast<char*>(text.description);
    *level = 1;
  });
}

void pgaspi_statistic_print_counters() {
  for (size_t index = 0; index < counters.size(); ++index)
    pgaspi_printf("%s: %lu\n", counter_texts[index].name, value_of(index));
}

GNISIM_GASPI(pcontrol, (gaspi_pointer_t /*argument*/)) { return GASPI_SUCCESS; }
