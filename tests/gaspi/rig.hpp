// GASPI running on every rank for the length of a test.
#pragma once

#include <GASPI_Ext.h>

#include <array>
#include <numeric>
#include <thread>

#include "tests/support/job_test.hpp"

namespace test {

// Its segment 0 holds zeroed words.
struct Rig {
  static constexpr size_t words = 1 << 17;
  static constexpr size_t word = sizeof(long);

  Rig();
  Rig(const Rig&) = delete;
  ~Rig() { OK(gaspi_proc_term(GASPI_BLOCK)); }

  gaspi_rank_t me = 0;
  gaspi_rank_t ranks = 0;
  gaspi_rank_t next = 0;
  gaspi_rank_t previous = 0;
  long* memory = nullptr;
};

inline void meet(gaspi_group_t group = GASPI_GROUP_ALL) { OK(gaspi_barrier(group, GASPI_BLOCK)); }
// Waits for that notification, resets it, and gives its value.
gaspi_notification_t take(gaspi_notification_id_t id, gaspi_segment_id_t segment = 0);
// It is not committed.
gaspi_group_t group_of(std::initializer_list<gaspi_rank_t> ranks);
std::vector<gaspi_state_t> states();

// Repeats the call for as long as it times out.
template <class Call>
gaspi_return_t repeat(Call call) {
  gaspi_return_t result = GASPI_TIMEOUT;
  while ((result = call()) == GASPI_TIMEOUT) continue;
  return result;
}

}  // namespace test
