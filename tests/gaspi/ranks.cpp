// GASPI's groups and collectives, deaths, and the small routines.
#include <GASPI_GPU.h>
#include <GASPI_Threads.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "tests/gaspi/rig.hpp"

using namespace test;

namespace {

template <class T>
void check_reductions(gaspi_datatype_t type, const Rig& rig) {
  const std::array<std::pair<gaspi_operation_t, T>, 3> results = {
      {{GASPI_OP_MIN, 1}, {GASPI_OP_MAX, rig.ranks}, {GASPI_OP_SUM, rig.ranks * (rig.ranks + 1) / 2}}};
  for (const auto& [operation, result] : results) {
    std::array<T, 2> values{static_cast<T>(rig.me + 1), static_cast<T>(rig.ranks - rig.me)};
    OK(gaspi_allreduce(values.data(), values.data(), 2, operation, type, GASPI_GROUP_ALL, GASPI_BLOCK));
    CHECK(values == (std::array{result, result}));
  }
}

gaspi_return_t multiply(void* first, void* second, void* result, void* refuses, gaspi_number_t count,
                        gaspi_size_t /*size*/, gaspi_timeout_t /*timeout*/) {
  std::transform(static_cast<short*>(first), static_cast<short*>(first) + count, static_cast<short*>(second),
                 static_cast<short*>(result), std::multiplies<short>());
  return refuses != nullptr ? GASPI_ERROR : GASPI_SUCCESS;
}

uint64_t counter(gaspi_statistic_counter_t index) {
  gaspi_ulong value = 0;
  OK(gaspi_statistic_counter_get(index, 0, &value));
  return value;
}

}  // namespace

JOB_TEST("each type is reduced by each operation, through a tree of two levels", .pes = 10) {
  const Rig rig;
  check_reductions<int>(GASPI_TYPE_INT, rig);
  check_reductions<unsigned>(GASPI_TYPE_UINT, rig);
  check_reductions<float>(GASPI_TYPE_FLOAT, rig);
  check_reductions<double>(GASPI_TYPE_DOUBLE, rig);
  check_reductions<long>(GASPI_TYPE_LONG, rig);
  check_reductions<unsigned long>(GASPI_TYPE_ULONG, rig);
}

JOB_TEST("a reduction may be long or the program's own, and calls that differ fail on all", .pes = 3) {
  constexpr gaspi_number_t count = 30000;
  gaspi_config_t config;
  OK(gaspi_config_get(&config));
  config.allreduce_elem_max = count;
  OK(gaspi_config_set(config));
  const Rig rig;
  std::iota(rig.memory, rig.memory + count, rig.me);
  long* sums = rig.memory + count;
  OK(repeat([&] {
    return gaspi_allreduce(rig.memory, sums, count, GASPI_OP_SUM, GASPI_TYPE_LONG, GASPI_GROUP_ALL,
                           GASPI_TEST);
  }));
  for (long index = 0; index < count; ++index) CHECK(sums[index] == 3 * index + 3);
  CHECK(gaspi_allreduce(rig.memory, sums, count + 1, GASPI_OP_SUM, GASPI_TYPE_INT, GASPI_GROUP_ALL,
                        GASPI_BLOCK) == GASPI_ERR_INV_NUM);
  auto own = static_cast<short>(rig.me + 2);
  short product = 0;
  CHECK(gaspi_allreduce_user(&own, &product, 1, 8 * count + 1, multiply, nullptr, GASPI_GROUP_ALL,
                             GASPI_BLOCK) == GASPI_ERR_INV_SIZE);
  CHECK(gaspi_allreduce_user(&own, &product, 1, sizeof own, multiply, &own, GASPI_GROUP_ALL, GASPI_BLOCK) ==
        GASPI_ERROR);
  CHECK((rig.me == 2 ? gaspi_barrier(GASPI_GROUP_ALL, GASPI_BLOCK)
                     : gaspi_allreduce_user(&own, &product, 1, sizeof own, multiply, nullptr, GASPI_GROUP_ALL,
                                            GASPI_BLOCK)) == GASPI_ERROR);
  CHECK(product == 0);
  OK(gaspi_allreduce_user(&own, &product, 1, sizeof own, multiply, nullptr, GASPI_GROUP_ALL, GASPI_BLOCK));
  CHECK(product == 24);
}

JOB_TEST("a start, a commit, a barrier and the making of a segment continue after a timeout") {
  // Rank 1 comes to each only when rank 0 has timed out in it.
  const auto late = [](const auto& call) {
    if (rank() == 0) CHECK(call(3) == GASPI_TIMEOUT);
    barrier();
    OK(call(GASPI_BLOCK));
  };
  if (rank() == 1) sleep_ms(20);
  OK(repeat([] { return gaspi_proc_init(1); }));
  const gaspi_group_t group = group_of({1, 0});
  late([=](gaspi_timeout_t timeout) { return gaspi_group_commit(group, timeout); });
  late([=](gaspi_timeout_t timeout) { return gaspi_segment_create(4, 8, group, timeout, 0); });
  late([=](gaspi_timeout_t timeout) {
    const gaspi_return_t result = gaspi_barrier(group, timeout);
    int value = 0;
    if (result == GASPI_TIMEOUT)
      CHECK(gaspi_allreduce(&value, &value, 1, GASPI_OP_SUM, GASPI_TYPE_INT, group, GASPI_TEST) ==
            GASPI_ERR_ACTIVE_COLL);
    return result;
  });
  OK(gaspi_proc_term(GASPI_BLOCK));
}

JOB_TEST("disjoint groups share an id, and a new group does not hear a deleted one's barrier", .pes = 4) {
  const Rig rig;
  const gaspi_rank_t first = rig.me / 2 * 2;
  for (int life = 0; life < 2; ++life) {
    const gaspi_group_t group = group_of({first, static_cast<gaspi_rank_t>(first + 1)});
    CHECK(group == 1);
    CHECK(gaspi_group_add(group, first) == GASPI_ERR_INV_RANK);
    OK(gaspi_group_commit(group, GASPI_BLOCK));
    if (rig.me - first == 1 - life) CHECK(gaspi_barrier(group, 10) == GASPI_TIMEOUT);
    meet();
    OK(gaspi_group_delete(group));
  }
  CHECK(gaspi_group_delete(GASPI_GROUP_ALL) == GASPI_ERR_INV_GROUP);
  CHECK(gaspi_group_commit(group_of({rig.next}), GASPI_BLOCK) == GASPI_ERR_INV_GROUP);
}

JOB_TEST("threads run collectives on different groups at once") {
  const Rig rig;
  const auto add_up = [](gaspi_group_t group) {
    OK(gaspi_group_commit(group, GASPI_BLOCK));
    for (int round = 0; round < 20; ++round) {
      int value = 100 * group + round;
      OK(gaspi_allreduce(&value, &value, 1, GASPI_OP_SUM, GASPI_TYPE_INT, group, GASPI_BLOCK));
      CHECK(value == 200 * group + 2 * round);
    }
  };
  std::thread other(add_up, group_of({0, 1}));
  add_up(GASPI_GROUP_ALL);
  other.join();
}

JOB_TEST("all that needs a dead rank fails, and the survivors go on", .pes = 3, .says = "PE 0 kills PE 2",
         .spans_hosts = false) {
  const Rig rig;
  OK(gaspi_proc_ping(2, GASPI_BLOCK));
  meet();
  while (rig.me == 2) pause();
  if (rig.me == 0) {
    CHECK(gaspi_proc_kill(0, GASPI_BLOCK) == GASPI_ERR_INV_RANK);
    OK(gaspi_proc_kill(2, GASPI_BLOCK));
  }
  CHECK(states() == (std::vector<gaspi_state_t>{0, 0, 0}));
  CHECK(gaspi_barrier(GASPI_GROUP_ALL, GASPI_BLOCK) == GASPI_ERROR);
  CHECK(states() == (std::vector<gaspi_state_t>{0, 0, 1}));
  gaspi_atomic_value_t old = 0;
  CHECK(gaspi_proc_ping(2, GASPI_BLOCK) == GASPI_ERROR);
  CHECK(gaspi_atomic_fetch_add(0, 0, 2, 1, &old, GASPI_BLOCK) == GASPI_ERROR);
  CHECK(gaspi_passive_send(0, 0, 2, 8, GASPI_BLOCK) == GASPI_ERROR);
  CHECK(gaspi_segment_create(1, 8, GASPI_GROUP_ALL, GASPI_BLOCK, 0) == GASPI_ERROR);
  for (const gaspi_rank_t target : {2, 1 - rig.me})
    OK(gaspi_write_notify(0, 0, target, 0, 8, 8, 0, 1, 0, GASPI_BLOCK));
  CHECK(gaspi_wait(0, GASPI_BLOCK) == GASPI_ERROR);
  OK(gaspi_wait(0, GASPI_BLOCK));
  take(0);
  const gaspi_group_t survivors = group_of({0, 1});
  OK(gaspi_group_commit(survivors, GASPI_BLOCK));
  meet(survivors);
}

JOB_TEST("a rank that blocks all signals is killed too", .options = "--keep-going") {
  sigset_t all;
  sigfillset(&all);
  if (rank() == 1) sigprocmask(SIG_BLOCK, &all, nullptr);
  const Rig rig;
  while (rig.me == 1) pause();
  OK(repeat([] { return gaspi_proc_kill(1, 100); }));
  CHECK(gaspi_proc_ping(1, GASPI_BLOCK) == GASPI_ERROR);
}

JOB_TEST("ranks know their node, count what they do, and have no GPU", .pes = 3, .options = "-N 2") {
  int gpus = 7;
  CHECK(gaspi_number_of_GPUs(&gpus) == GASPI_ERR_NOINIT);
  const Rig rig;
  CHECK(gaspi_number_of_GPUs(&gpus) == GASPI_ERROR);
  CHECK(gpus == 7);
  gaspi_rank_t local = 9;
  OK(gaspi_proc_local_rank(&local));
  CHECK(local == rig.me % 2);
  OK(gaspi_proc_local_num(&local));
  CHECK(local == (rig.me < 2 ? 2 : 1));
  meet();
  OK(gaspi_statistic_verbosity_level(1));
  OK(gaspi_gpu_write_notify(0, 0, rig.next, 0, 64, 24, 0, 1, 0, GASPI_BLOCK));
  take(0);
  meet();
  CHECK((std::array{counter(0), counter(2), counter(4), counter(5)}) ==
        (std::array<uint64_t, 4>{24, 1, 0, 1}));
  CHECK(gaspi_statistic_counter_reset(18) == GASPI_ERROR);
  gaspi_time_t before = 0;
  gaspi_time_t after = 0;
  OK(gaspi_time_get(&before));
  sleep_ms(2);
  OK(gaspi_time_get(&after));
  CHECK(after - before > 1.9F);
}

JOB_TEST("GASPI's threads take ids, and meet each other and all ranks") {
  const Rig rig;
  static std::atomic<int> ids{0};
  static std::atomic<int> left{0};
  const auto work = [](void* /*unused*/) -> void* {
    int id = -1;
    OK(gaspi_threads_register(&id));
    ids += 1 << id;
    gaspi_threads_sync();
    CHECK(ids.load() == 7);
    OK(gaspi_threads_sync_all(GASPI_GROUP_ALL, GASPI_BLOCK));
    ++left;
    return nullptr;
  };
  int total = 0;
  CHECK(gaspi_threads_get_total(&total) == GASPI_ERROR);
  OK(gaspi_threads_init_user(3));
  CHECK(gaspi_threads_init_user(3) == GASPI_ERROR);
  for (int other = 0; other < 2; ++other) OK(gaspi_threads_run(work, nullptr));
  work(nullptr);
  while (left != 3) sleep_ms(1);
  OK(gaspi_threads_term());
}
