// GASPI's segments, queues, notifications, atomics and passive messages.
#include "tests/gaspi/rig.hpp"

using namespace test;

namespace {

constexpr size_t word = Rig::word;

gaspi_number_t size_of_queue(gaspi_queue_id_t queue) {
  gaspi_number_t size = 0;
  OK(gaspi_queue_size(queue, &size));
  return size;
}

gaspi_return_t write_word(size_t from, gaspi_rank_t rank, size_t to, gaspi_queue_id_t queue = 0) {
  return gaspi_write(0, from * word, rank, 0, to * word, word, queue, GASPI_BLOCK);
}

gaspi_return_t look_for(gaspi_notification_id_t id, gaspi_timeout_t timeout) {
  return gaspi_notify_waitsome(0, id, 1, &id, timeout);
}

}  // namespace

JOB_TEST("a notification follows the writes of its queue, of any size and segment, with no further call",
         .pes = 3) {
  const Rig rig;
  std::vector<char> bound(9001);
  OK(gaspi_segment_use(7, bound.data() + 1, 9000, GASPI_GROUP_ALL, GASPI_BLOCK, 0));
  constexpr size_t half = Rig::words / 2;
  std::iota(rig.memory, rig.memory + half, 1000000L * rig.me);
  OK(gaspi_write(0, 0, rig.next, 0, half * word, half * word, 2, GASPI_BLOCK));
  OK(gaspi_write(0, 3, rig.next, 7, 5, 8995, 2, GASPI_BLOCK));
  OK(gaspi_write_notify(0, 0, rig.next, 7, 0, 0, 65535, 40 + rig.me, 2, GASPI_BLOCK));
  CHECK(take(65535, 7) == 40U + rig.previous);
  std::vector<long> expected(half);
  std::iota(expected.begin(), expected.end(), 1000000L * rig.previous);
  CHECK(std::equal(expected.begin(), expected.end(), rig.memory + half));
  CHECK(std::equal(bound.begin() + 6, bound.end(), reinterpret_cast<char*>(expected.data()) + 3));
  CHECK(size_of_queue(2) == 3);
  OK(gaspi_wait(2, GASPI_BLOCK));
  CHECK(size_of_queue(2) == 0);
  meet();
}

JOB_TEST("lists mix segments, and a read notifies its own rank") {
  const Rig rig;
  OK(gaspi_segment_create(1, 64 + rig.me, GASPI_GROUP_ALL, GASPI_BLOCK, GASPI_MEM_INITIALIZED));
  std::iota(rig.memory, rig.memory + 3, 10 * rig.me + 1);
  std::array<gaspi_segment_id_t, 2> local{0, 0};
  std::array<gaspi_segment_id_t, 2> remote{1, 0};
  std::array<gaspi_offset_t, 2> from{0, 8};
  std::array<gaspi_offset_t, 2> there{8, 800};
  std::array<gaspi_offset_t, 2> back{80, 88};
  std::array<gaspi_size_t, 2> sizes{8, 16};
  OK(gaspi_write_list_notify(2, local.data(), from.data(), rig.next, remote.data(), there.data(),
                             sizes.data(), 1, 5, 9, 0, GASPI_BLOCK));
  CHECK(size_of_queue(0) == 2);
  CHECK(take(5, 1) == 9);
  meet();
  OK(gaspi_read_list_notify(2, local.data(), back.data(), rig.next, remote.data(), there.data(), sizes.data(),
                            0, 6, 1, GASPI_BLOCK));
  CHECK(take(6) == 1);
  CHECK(std::equal(rig.memory, rig.memory + 3, rig.memory + 10));
  OK(gaspi_read_notify(0, 160, rig.next, 0, 16, 8, 7, 1, GASPI_BLOCK));
  CHECK(take(7) == 1);
  CHECK(rig.memory[20] == 10 * rig.next + 3);
  gaspi_size_t size = 0;
  OK(gaspi_segment_size(1, rig.next, &size));
  CHECK(size == 64U + rig.next);
  meet();
}

JOB_TEST("a wrong argument gives its code and moves nothing") {
  const Rig rig;
  constexpr size_t end = Rig::words * word;
  rig.memory[1] = 5;
  CHECK(gaspi_write(1, 8, 0, 0, 0, 8, 0, GASPI_BLOCK) == GASPI_ERR_INV_SEG);
  CHECK(gaspi_write(0, 8, 2, 0, 0, 8, 0, GASPI_BLOCK) == GASPI_ERR_INV_RANK);
  CHECK(gaspi_write(0, 8, 0, 0, 0, 8, 8, GASPI_BLOCK) == GASPI_ERR_INV_QUEUE);
  CHECK(gaspi_write(0, end, 0, 0, 0, 0, 0, GASPI_BLOCK) == GASPI_ERR_INV_LOC_OFF);
  CHECK(gaspi_write(0, 8, 0, 0, end, 8, 0, GASPI_BLOCK) == GASPI_ERR_INV_REM_OFF);
  CHECK(gaspi_write(0, 8, 0, 3, 0, 8, 0, GASPI_BLOCK) == GASPI_ERR_INV_REM_OFF);
  CHECK(gaspi_read(0, 8, 0, 0, 16, ~gaspi_size_t{7}, 0, GASPI_BLOCK) == GASPI_ERR_INV_COMMSIZE);
  CHECK(gaspi_write_notify(0, 8, 0, 0, 0, 8, 0, 0, 0, GASPI_BLOCK) == GASPI_ERR_INV_NOTIF_VAL);
  CHECK(gaspi_write_notify(0, 8, 0, 0, 0, 8, 65536, 1, 0, GASPI_BLOCK) == GASPI_ERR_INV_NOTIF_ID);
  std::array<gaspi_segment_id_t, 2> segments{};
  std::array<gaspi_offset_t, 2> from{8, 8};
  std::array<gaspi_offset_t, 2> to{0, end};
  CHECK(gaspi_write_list(2, segments.data(), from.data(), 0, segments.data(), to.data(), from.data(), 0,
                         GASPI_BLOCK) == GASPI_ERR_INV_REM_OFF);
  CHECK(gaspi_read_list(0, segments.data(), from.data(), 0, segments.data(), to.data(), from.data(), 0,
                        GASPI_BLOCK) == GASPI_ERR_INV_NUM);
  gaspi_notification_id_t id = 0;
  gaspi_atomic_value_t old = 0;
  CHECK(gaspi_notify_waitsome(0, 65535, 2, &id, GASPI_TEST) == GASPI_ERR_INV_NOTIF_ID);
  CHECK(gaspi_notify_waitsome(0, 0, 1, nullptr, GASPI_TEST) == GASPI_ERR_NULLPTR);
  CHECK(gaspi_atomic_fetch_add(0, 4, 0, 1, &old, GASPI_BLOCK) == GASPI_ERR_UNALIGN_OFF);
  CHECK(gaspi_passive_send(0, 0, 0, 65536, GASPI_BLOCK) == GASPI_ERR_INV_COMMSIZE);
  CHECK(gaspi_segment_alloc(1, 0, 0) == GASPI_ERR_INV_SEGSIZE);
  CHECK(gaspi_segment_alloc(0, 8, 0) == GASPI_ERR_INV_SEG);
  CHECK(gaspi_segment_alloc(1, gaspi_size_t{1} << 50, 0) == GASPI_ERR_MEMALLOC);
  CHECK(gaspi_segment_alloc(1, 8, GASPI_MEM_GPU) == GASPI_ERROR);
  CHECK(gaspi_proc_init(GASPI_BLOCK) == GASPI_ERR_INITED);
  CHECK(size_of_queue(0) == 0);
  meet();
  CHECK(rig.memory[0] == 0);
}

JOB_TEST("the configuration sets the limits, and a full queue takes nothing") {
  gaspi_config_t config;
  gaspi_rank_t unknown = 0;
  CHECK(gaspi_proc_rank(&unknown) == GASPI_ERR_NOINIT);
  OK(gaspi_config_get(&config));
  CHECK(config.network == (on_aries() ? GASPI_ARIES : GASPI_GEMINI));
  config.queue_num = 17;
  CHECK(gaspi_config_set(config) == GASPI_ERR_CONFIG);
  config.queue_num = 15, config.queue_size_max = 2, config.segment_max = 1, config.notification_num = 3;
  OK(gaspi_config_set(config));
  const Rig rig;
  CHECK(gaspi_config_set(config) == GASPI_ERR_INITED);
  CHECK(gaspi_segment_alloc(1, 8, 0) == GASPI_ERR_MANY_SEG);
  gaspi_queue_id_t queue = 0;
  OK(gaspi_queue_create(&queue, GASPI_BLOCK));
  CHECK(queue == 15);
  CHECK(gaspi_queue_create(&queue, GASPI_BLOCK) == GASPI_ERROR);
  for (const gaspi_notification_id_t id : {2, 1}) OK(gaspi_notify(0, rig.next, id, 1, queue, GASPI_BLOCK));
  CHECK(gaspi_notify(0, rig.next, 0, 1, queue, GASPI_BLOCK) == GASPI_QUEUE_FULL);
  OK(look_for(1, GASPI_BLOCK));
  gaspi_notification_id_t lowest = 0;
  OK(gaspi_notify_waitsome(0, 0, 3, &lowest, GASPI_TEST));
  CHECK(lowest == 1);
  OK(gaspi_queue_delete(queue));
  CHECK(gaspi_wait(queue, GASPI_BLOCK) == GASPI_ERR_INV_QUEUE);
  meet();
}

JOB_TEST("a rank registers a segment with a peer that makes no call, and may use its id again") {
  const Rig rig;
  for (const gaspi_size_t size : {100, 8}) {
    if (rig.me == 1) {
      OK(gaspi_segment_alloc(9, size, GASPI_MEM_INITIALIZED));
      OK(repeat([] { return gaspi_segment_register(9, 0, GASPI_TEST); }));
    }
    barrier();
    if (rig.me == 0) {
      CHECK(gaspi_write(0, 0, 1, 9, size, 1, 0, GASPI_BLOCK) == GASPI_ERR_INV_REM_OFF);
      OK(gaspi_write_notify(0, 0, 1, 9, size - 1, 1, 0, size, 0, GASPI_BLOCK));
    } else {
      CHECK(take(0, 9) == size);
      std::array<gaspi_segment_id_t, 2> ids{};
      OK(gaspi_segment_list(2, ids.data()));
      CHECK(ids[1] == 9);
      OK(gaspi_segment_delete(9));
    }
  }
  meet();
}

JOB_TEST("a wait is only local, and a notification orders only its own queue and rank", .pes = 3) {
  const Rig rig;
  rig.memory[0] = 7;
  if (rig.me == 0) {
    const Fault hold("delay 1h op=put holds=remote");
    const Fault late_source("delay 1ms op=put holds=source");
    OK(write_word(0, 1, 1));
    OK(gaspi_notify(0, 1, 0, 1, 0, GASPI_BLOCK));
    // Chaos may hold more of it, but not for ever.
    OK(gaspi_wait(0, GASPI_BLOCK));
    rig.memory[0] = 8;
    OK(gaspi_notify(0, 1, 1, 1, 1, GASPI_BLOCK));
    OK(gaspi_notify(0, 2, 1, 1, 0, GASPI_BLOCK));
    meet();
  } else {
    take(1);
    CHECK(look_for(0, 5) == GASPI_TIMEOUT);
    CHECK(rig.memory[1] == 0);
    meet();
  }
  if (rig.me == 1) take(0);
  CHECK(rig.memory[1] == (rig.me == 1 ? 7 : 0));
  meet();
}

JOB_TEST("a failed write fails its notification and one wait, and the queue serves again", .pes = 3) {
  const Rig rig;
  if (rig.me == 0) {
    {
      const Fault loss("error op=put to=1");
      OK(write_word(0, 1, 1));
      OK(gaspi_notify(0, 1, 0, 1, 0, GASPI_BLOCK));
      OK(gaspi_write_notify(0, 0, 2, 0, 8, 8, 1, 1, 0, GASPI_BLOCK));
      CHECK(gaspi_wait(0, GASPI_BLOCK) == GASPI_ERROR);
      OK(gaspi_wait(0, GASPI_BLOCK));
      OK(write_word(0, 1, 1));
      OK(gaspi_queue_purge(0, GASPI_BLOCK));
    }
    const Fault loss("error op=get");
    for (int round = 0; round < 2; ++round) {
      OK(gaspi_read_notify(0, 0, 1, 0, 0, 8, 0, 0, GASPI_BLOCK));
      CHECK(gaspi_wait(0, GASPI_BLOCK) == GASPI_ERROR);
    }
    const Fault delay("delay 1ms op=put");
    OK(gaspi_write_notify(0, 0, 1, 0, 8, 8, 1, 1, 0, GASPI_BLOCK));
    OK(gaspi_wait(0, GASPI_BLOCK));
    CHECK(states() == (std::vector<gaspi_state_t>{0, 1, 0}));
  } else {
    take(1);
  }
  CHECK(look_for(0, GASPI_TEST) == GASPI_TIMEOUT);
  meet();
}

JOB_TEST("an atomic that has timed out is continued, and applied once") {
  const Rig rig;
  gaspi_atomic_value_t old = 99;
  if (rig.me == 0) {
    {
      const Fault hold("delay 1h op=amo");
      for (const gaspi_timeout_t timeout : {GASPI_TEST, gaspi_timeout_t{3}})
        CHECK(gaspi_atomic_fetch_add(0, 0, 1, 5, &old, timeout) == GASPI_TIMEOUT);
      CHECK(old == 99);
    }
    OK(gaspi_atomic_fetch_add(0, 0, 1, 5, &old, GASPI_BLOCK));
    CHECK(old == 0);
    OK(gaspi_atomic_compare_swap(0, 0, 1, 5, UINT64_MAX, &old, GASPI_BLOCK));
    CHECK(old == 5);
  }
  meet();
  CHECK(rig.memory[0] == -rig.me);
}

JOB_TEST("threads share a queue, a counter and a notification") {
  const Rig rig;
  constexpr int threads = 3;
  constexpr int rounds = 20;
  std::vector<std::thread> all;
  all.reserve(threads);
  for (int number = 0; number < threads; ++number) {
    all.emplace_back([&, number] {
      for (long round = 1; round <= rounds; ++round) {
        gaspi_atomic_value_t old = 0;
        OK(repeat([&] { return gaspi_atomic_fetch_add(0, 0, 0, 1, &old, GASPI_TEST); }));
        const size_t place = 100 * (number + 1) + round;
        rig.memory[place] = round;
        OK(gaspi_write_notify(0, place * word, rig.next, 0, (place + 1000) * word, word, place, 1, 0,
                              GASPI_BLOCK));
        OK(gaspi_wait(0, GASPI_BLOCK));
        take(place);
        CHECK(rig.memory[place + 1000] == round);
      }
    });
  }
  for (std::thread& thread : all) thread.join();
  meet();
  CHECK(rig.memory[0] == (rig.me == 0 ? 2 * threads * rounds : 0));
}

JOB_TEST("passive messages come from any rank in turn, and a send that has timed out arrives once",
         .pes = 3) {
  const Rig rig;
  gaspi_rank_t sender = 9;
  std::fill_n(rig.memory, 8192, rig.me);
  if (rig.me != 0) CHECK(gaspi_passive_send(0, 0, 0, 65535, 2) == GASPI_TIMEOUT);
  meet();
  for (int round = 0; round < 2 && rig.me != 0; ++round)
    OK(repeat([] { return gaspi_passive_send(0, 0, 0, 65535, GASPI_TEST); }));
  if (rig.me == 0) {
    CHECK(gaspi_passive_receive(0, 0, &sender, 8, GASPI_BLOCK) == GASPI_ERR_INV_COMMSIZE);
    std::array<int, 3> counts{};
    for (int round = 0; round < 4; ++round) {
      OK(gaspi_passive_receive(0, 0, &sender, 65535, GASPI_BLOCK));
      CHECK(rig.memory[8190] == sender);
      ++counts.at(sender);
    }
    CHECK(counts == (std::array{0, 2, 2}));
  }
  meet();
  CHECK(gaspi_passive_receive(0, 0, &sender, 8, GASPI_TEST) == GASPI_TIMEOUT);
}

JOB_TEST("the end of GASPI ends another thread's wait, and it can start again", .pes = 1) {
  std::thread receiver;
  {
    const Rig rig;
    receiver = std::thread([] {
      gaspi_rank_t sender = 0;
      OK(gaspi_passive_receive(0, 8, &sender, 8, GASPI_BLOCK));
      CHECK(gaspi_passive_receive(0, 8, &sender, 8, GASPI_BLOCK) == GASPI_ERR_NOINIT);
    });
    OK(gaspi_passive_send(0, 0, 0, 8, GASPI_BLOCK));
    sleep_ms(2);
  }
  receiver.join();
  const Rig again;
  meet();
}
