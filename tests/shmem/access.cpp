// SHMEM's transfers, atomics, waits and locks, and what orders them.
#include <cmath>
#include <limits>

#include "tests/shmem/rig.hpp"

using namespace test;

namespace {

constexpr const char* held = "delay 1000s op=put";

template <class T>
void move_elements(const Rig& rig, T* place) {
  constexpr int count = 5;
  const auto value_of = [](int pe, int index) { return static_cast<T>(10L * pe + index + 1); };
  std::array<T, count> sent{};
  for (int index = 0; index < count; ++index) sent[index] = value_of(rig.me, index);
  std::fill_n(place, 5 * count, T{});
  shmem_barrier_all();
  shmem_put(place, sent.data(), count - 1, rig.next);
  shmem_p(place + count - 1, sent.back(), rig.next);
  shmem_iput(place + count, sent.data(), 3, 2, 3, rig.next);
  shmem_put_nbi(place + 4 * count, sent.data(), count, rig.next);
  shmem_barrier_all();
  for (int index = 0; index < count; ++index) {
    CHECK(place[index] == value_of(rig.previous, index));
    CHECK(place[4 * count + index] == place[index]);
    CHECK(place[count + index] == (index % 3 == 0 ? value_of(rig.previous, index / 3 * 2) : T{}));
  }
  std::array<T, count> blocking{};
  std::array<T, count> later{};
  std::array<T, count> strided{};
  shmem_get(blocking.data(), place, count, rig.next);
  shmem_get_nbi(later.data(), place, count, rig.next);
  shmem_iget(strided.data(), place + count, 2, 3, 3, rig.next);
  shmem_quiet();
  CHECK(blocking == sent);
  CHECK(later == sent);
  CHECK(strided == (std::array{sent[0], T{}, sent[2], T{}, sent[4]}));
  CHECK(shmem_g(place + 1, rig.next) == sent[1]);
  shmem_barrier_all();
}

// The words on both sides are its owner's, who keeps storing to them.
template <class T>
void count_beside_neighbours(const Rig& rig, T* words) {
  constexpr int rounds = 50;
  words[1] = static_cast<T>(-rounds);
  shmem_barrier_all();
  for (int round = 1; round <= rounds; ++round) {
    round % 2 == 0 ? shmem_inc(&words[1], 0) : static_cast<void>(shmem_fadd(&words[1], T{1}, 0));
    words[0] = words[2] = static_cast<T>(round);
  }
  shmem_barrier_all();
  CHECK(words[0] == rounds);
  CHECK(words[2] == rounds);
  CHECK(shmem_cswap(&words[1], T{1}, T{2}, 0) == (rig.pes - 1) * rounds);
  shmem_barrier_all();
}

}  // namespace

JOB_TEST("elements of each size move whole and strided, to the heap and to static data", .pes = 3) {
  const Rig rig;
  alignas(16) static std::array<char, 512> data;
  for (char* place : {rig.heap_as<char>(), data.data()}) {
    move_elements(rig, place + 1);
    move_elements(rig, reinterpret_cast<short*>(place + 2));
    move_elements(rig, reinterpret_cast<float*>(place));
    move_elements(rig, reinterpret_cast<uint64_t*>(place));
    move_elements(rig, reinterpret_cast<long double*>(place));
  }
  static const std::array<int, 2> constants = {3, 4};
  CHECK(shmem_g(&constants[1], rig.next) == 4);
  shmem_putmem(nullptr, nullptr, 0, rig.next);
}

JOB_TEST("a blocking put frees its source, whatever its size, and lands later") {
  const Rig rig;
  constexpr size_t most = size_t{1} << 18;
  auto* block = static_cast<long*>(shmem_calloc(most, sizeof(long)));
  for (const size_t count : {size_t{1}, size_t{1000}, most}) {
    std::vector<long> source(count, static_cast<long>(count));
    if (rig.me == 0) {
      const Fault fault(std::string(held) + " holds=source");
      shmem_put(block, source.data(), count, 1);
      std::fill(source.begin(), source.end(), -1);
      CHECK(shmem_g(&block[count - 1], 1) == 0);
      CHECK(fault.hits() == 1);
    }
    shmem_barrier_all();
    if (rig.me == 1) CHECK(std::vector(block, block + count) == source);
    shmem_barrier_all();
  }
}

JOB_TEST("a fence returns at once, and orders one context's updates of each PE", .pes = 3) {
  const Rig rig;
  static long flag = 0;
  shmem_ctx_t other = SHMEM_CTX_INVALID;
  OK(shmem_ctx_create(0, &other));
  if (rig.me == 0) {
    const Fault fault(held);
    shmem_p(&rig.heap[0], 7, 1);
    shmem_fence();
    shmem_atomic_set(&flag, 1, 1);
    CHECK(shmem_atomic_fetch_inc(&rig.heap[1], 2) == 0);
    shmem_atomic_set(other, &rig.heap[1], 5, 1);
    shmem_ctx_quiet(other);
    CHECK(shmem_g(&rig.heap[1], 1) == 5);
    CHECK(shmem_atomic_fetch(other, &flag, 1) == 0);
  } else if (rig.me == 1) {
    shmem_wait_until(&flag, SHMEM_CMP_EQ, 1);
    CHECK(rig.heap[0] == 7);
  }
  // The flag comes with no further call of SHMEM by its sender.
  barrier();
}

JOB_TEST("a signal follows its own data, and no other") {
  const Rig rig;
  static uint64_t arrived = 0;
  const std::vector<long> data(1000, 3);
  if (rig.me == 0) {
    const Fault fault(std::string(held) + " size=8000");
    shmem_put_signal_nbi(rig.heap, data.data(), data.size(), &arrived, 2, SHMEM_SIGNAL_ADD, 1);
    shmem_put_signal(rig.heap + 2000, data.data(), 1, &arrived, 1, SHMEM_SIGNAL_ADD, 1);
    shmem_wait_until(rig.heap, SHMEM_CMP_NE, 0);
    CHECK(fault.hits() == 1);
  } else {
    CHECK(shmem_signal_wait_until(&arrived, SHMEM_CMP_GT, 0) == 1);
    CHECK(rig.heap[2000] == 3);
    shmem_p(rig.heap, 1, 0);
    shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 3);
    CHECK(std::vector(rig.heap, rig.heap + data.size()) == data);
    CHECK(shmem_signal_fetch(&arrived) == 3);
  }
  shmem_quiet();
}

JOB_TEST("the NIC sends a signal again with its data, and it counts once") {
  const Rig rig;
  static uint64_t arrived = 0;
  const long value = 4;
  if (rig.me == 0) {
    const Fault fault("drop lost=response nth=1");
    shmem_put_signal(rig.heap, &value, 1, &arrived, 1, SHMEM_SIGNAL_ADD, 1);
    shmem_quiet();
    CHECK(fault.hits() == 1);
  }
  shmem_barrier_all();
  CHECK(rig.heap[0] == 4 * rig.me);
  CHECK(arrived == rig.me);
}

JOB_TEST("a put that fails ends the job, and no flag behind it lands", .status = 1,
         .says = "shmem_long_p: 8 bytes at") {
  const Rig rig;
  if (rig.me == 0) {
    const Fault late("delay 5ms op=put");
    const Fault lost("error op=put attempts=all");
    shmem_p(&rig.heap[0], 7, 1);
    shmem_fence();
    shmem_atomic_set(&rig.heap[1], 1, 1);
    sleep_ms(20);
    shmem_quiet();
  }
  shmem_wait_until(&rig.heap[1], SHMEM_CMP_EQ, 1);
  CHECK(rig.heap[0] == 7);
}

JOB_TEST("an atomic of 2, 4 or 8 bytes leaves its neighbours alone", .pes = 3) {
  const Rig rig;
  count_beside_neighbours(rig, rig.heap_as<short>());
  count_beside_neighbours(rig, rig.heap_as<int>() + 9);
  count_beside_neighbours(rig, rig.heap + 16);
}

JOB_TEST("atomics move bits, and the non-blocking ones give their results by a quiet") {
  const Rig rig;
  static float real = -0.0F;
  static uint32_t bits = 0b1100;
  CHECK(std::signbit(shmem_atomic_swap(&real, 1.5F, rig.next)));
  CHECK(shmem_atomic_fetch(&real, rig.next) == 1.5F);
  std::array<uint32_t, 4> old{};
  shmem_atomic_fetch_and_nbi(old.data(), &bits, 0b0110U, rig.next);
  shmem_fence();
  shmem_atomic_fetch_or_nbi(&old[1], &bits, 0b0001U, rig.next);
  shmem_fence();
  shmem_atomic_xor(&bits, 0b1111U, rig.next);
  shmem_fence();
  shmem_atomic_compare_swap_nbi(&old[2], &bits, 0b1010U, 9U, rig.next);
  shmem_fence();
  shmem_uint32_atomic_fetch_nbi(&old[3], &bits, rig.next);
  shmem_quiet();
  CHECK(old == (std::array<uint32_t, 4>{0b1100, 0b0100, 0b1010, 9}));
}

JOB_TEST("waits and tests compare in the variable's type, and reach each element", .pes = 1) {
  const Rig rig;
  static std::array<short, 4> values = {-1, 5, 0, 5};
  static unsigned large = std::numeric_limits<unsigned>::max();
  CHECK(shmem_test(values.data(), SHMEM_CMP_LT, 0) == 1);
  CHECK(shmem_test(&large, SHMEM_CMP_LE, 1U) == 0);
  const auto any = [](const int* status) {
    return shmem_wait_until_any(values.data(), 4, status, SHMEM_CMP_EQ, 5);
  };
  const size_t first = any(nullptr);
  CHECK(first + any(nullptr) == 4);
  const std::array<int, 4> none = {1, 1, 1, 1};
  const std::array<int, 4> odd = {1, 0, 1, 0};
  std::array<size_t, 4> indices{};
  std::array<short, 4> wanted = {-1, 4, 0, 6};
  CHECK(any(none.data()) == SIZE_MAX);
  CHECK(shmem_test_any(values.data(), 4, nullptr, SHMEM_CMP_GT, 5) == SIZE_MAX);
  CHECK(shmem_test_all(values.data(), 4, none.data(), SHMEM_CMP_EQ, 9) == 1);
  CHECK(shmem_test_all(values.data(), 4, odd.data(), SHMEM_CMP_GE, 5) == 1);
  CHECK(shmem_test_all(values.data(), 4, nullptr, SHMEM_CMP_GE, 0) == 0);
  CHECK(shmem_wait_until_some(values.data(), 4, indices.data(), none.data(), SHMEM_CMP_EQ, 9) == 0);
  CHECK(shmem_test_some_vector(values.data(), 4, indices.data(), nullptr, SHMEM_CMP_NE, wanted.data()) == 2);
  CHECK(indices == (std::array<size_t, 4>{1, 3}));
}

JOB_TEST("a lock excludes PEs and threads, and its release completes the holder's puts", .pes = 3) {
  const Rig rig;
  constexpr int rounds = 6;
  static long lock = 0;
  in_threads(2, [&](int thread) {
    for (int round = 0; round < rounds; ++round) {
      if ((round + thread) % 2 == 0) shmem_set_lock(&lock);
      while ((round + thread) % 2 != 0 && shmem_test_lock(&lock) != 0) continue;
      shmem_p(rig.heap, shmem_g(rig.heap, 0) + 1, 0);
      shmem_clear_lock(&lock);
    }
  });
  shmem_barrier_all();
  CHECK(shmem_g(rig.heap, 0) == 2 * rounds * rig.pes);
  CHECK(lock == 0);
}

JOB_TEST("a thread that waits does not stop the thread that it waits for") {
  const Rig rig;
  in_threads(2, [&](int thread) {
    if (thread == 0) return shmem_wait_until_all(rig.heap, 2, nullptr, SHMEM_CMP_EQ, 1L);
    shmem_barrier_all();
    shmem_atomic_inc(&rig.heap[0], rig.me);
    shmem_atomic_inc(&rig.heap[1], rig.next);
  });
  CHECK(rig.heap[0] + rig.heap[1] == 2);
}

JOB_TEST("Cray's own names work", .pes = 3, .options = "-N 2") {
  const Rig rig;
  static uint64_t arrived = 0;
  static long event = 0;
  const long own = rig.me + 1;
  long old = -1;
  shmem_thread_register();
  shmem_long_put_nb(rig.heap, &own, 1, rig.next, nullptr);
  shmemx_putmem_nb(rig.heap + 1, &own, sizeof own, rig.next);
  shmem_long_fadd_nb(&old, rig.heap + 3, own, rig.next, nullptr);
  shmem_thread_fence();
  shmem_long_put_signal(rig.heap + 2, &own, 1, &arrived, 9, rig.next);
  shmemx_local_complete();
  CHECK(old == 0);
  shmem_wait(&arrived, 0);
  CHECK(std::vector(rig.heap, rig.heap + 4) == std::vector<long>(4, rig.previous + 1));

  CHECK(shmem_test_event(&event) == 0);
  shmem_barrier_all();
  rig.me == 2 ? shmem_set_event(&event) : shmemx_wait_event(&event);
  shmem_barrier_all();
  shmem_clear_event(&event);
  CHECK(shmem_test_event(&event) == 0);

  std::array<int, 2> local = {-1, -1};
  shmem_local_pes(local.data(), shmem_local_npes());
  CHECK(local == (rig.me < 2 ? std::array{0, 1} : std::array{2, -1}));
}
