#include "tests/gaspi/rig.hpp"

namespace test {

Rig::Rig() {
  OK(gaspi_proc_init(GASPI_BLOCK));
  OK(gaspi_proc_rank(&me));
  OK(gaspi_proc_num(&ranks));
  next = (me + 1) % ranks;
  previous = (me + ranks - 1) % ranks;
  OK(gaspi_segment_create(0, words * word, GASPI_GROUP_ALL, GASPI_BLOCK, GASPI_MEM_INITIALIZED));
  OK(gaspi_segment_ptr(0, reinterpret_cast<void**>(&memory)));
}

gaspi_notification_t take(gaspi_notification_id_t id, gaspi_segment_id_t segment) {
  gaspi_notification_id_t found = 0;
  gaspi_notification_t value = 0;
  OK(gaspi_notify_waitsome(segment, id, 1, &found, GASPI_BLOCK));
  OK(gaspi_notify_reset(segment, found, &value));
  return value;
}

gaspi_group_t group_of(std::initializer_list<gaspi_rank_t> ranks) {
  gaspi_group_t group = 0;
  OK(gaspi_group_create(&group));
  for (const gaspi_rank_t rank : ranks) OK(gaspi_group_add(group, rank));
  return group;
}

std::vector<gaspi_state_t> states() {
  std::vector<gaspi_state_t> all(static_cast<size_t>(size()));
  OK(gaspi_state_vec_get(all.data()));
  return all;
}

}  // namespace test
