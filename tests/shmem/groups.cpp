// SHMEM's teams, collectives and heap.
#include <dmapp.h>

#include "tests/shmem/rig.hpp"

using namespace test;

namespace {

// They take turns, so that none is used again too soon.
long* next_sync() {
  static std::array<std::array<long, SHMEM_SYNC_SIZE>, 8> all;
  static size_t uses = 0;
  return all.at(uses++ % all.size()).data();
}

shmem_team_t split(shmem_team_t parent, int start, int stride, int count) {
  shmem_team_t team = SHMEM_TEAM_INVALID;
  OK(shmem_team_split_strided(parent, start, stride, count, nullptr, 0, &team));
  return team;
}

std::vector<long> part(const long* start, size_t count) { return {start, start + count}; }

}  // namespace

JOB_TEST("teams split forward, backward and in two dimensions, and a context counts in its team", .pes = 5) {
  const Rig rig;
  shmem_team_t backward = split(SHMEM_TEAM_WORLD, 4, -2, 3);
  CHECK(shmem_team_my_pe(backward) == (rig.me % 2 == 0 ? 2 - rig.me / 2 : -1));
  if (backward != SHMEM_TEAM_INVALID) {
    CHECK(shmem_team_translate_pe(split(backward, 1, 1, 2), 1, SHMEM_TEAM_WORLD) == (rig.me == 4 ? -1 : 0));
    shmem_ctx_t ctx = SHMEM_CTX_INVALID;
    shmem_team_t its_team = SHMEM_TEAM_INVALID;
    OK(shmem_team_create_ctx(backward, SHMEM_CTX_SERIALIZED, &ctx));
    OK(shmem_ctx_get_team(ctx, &its_team));
    CHECK(its_team == backward);
    shmem_atomic_add(ctx, rig.heap, 1, 0);
    shmem_team_destroy(backward);
  }
  shmem_sync_all();
  CHECK(rig.heap[0] == (rig.me == 4 ? 3 : 0));

  shmem_team_t row = SHMEM_TEAM_INVALID;
  shmem_team_t column = SHMEM_TEAM_INVALID;
  shmem_team_config_t config{3};
  OK(shmem_team_split_2d(SHMEM_TEAM_WORLD, 3, &config, SHMEM_TEAM_NUM_CONTEXTS, &row, nullptr, 0, &column));
  CHECK(shmem_team_my_pe(row) == rig.me % 3);
  CHECK(shmem_team_n_pes(row) == (rig.me < 3 ? 3 : 2));
  CHECK(shmem_team_my_pe(column) == rig.me / 3);
  CHECK(shmem_team_n_pes(column) == (rig.me == 2 ? 1 : 2));
  OK(shmem_team_get_config(column, SHMEM_TEAM_NUM_CONTEXTS, &config));
  CHECK(config.num_contexts == 0);
  OK(shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &config));
  CHECK(config.num_contexts == 3);
  CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, 3, nullptr, 0, &row) != 0);
  CHECK(row == SHMEM_TEAM_INVALID);
}

JOB_TEST("a team's collectives may follow each other with no barrier", .pes = 5) {
  const Rig rig;
  long* source = rig.heap;
  long* dest = rig.heap + 100;
  std::iota(source, source + 20, 100 * rig.me);
  OK(shmem_broadcast(SHMEM_TEAM_WORLD, dest, source, 2, 3));
  CHECK(part(dest, 3) == (std::vector<long>{300, 301, 0}));
  OK(shmem_fcollect(SHMEM_TEAM_WORLD, dest, source + 1, 1));
  CHECK(part(dest, 5) == (std::vector<long>{1, 101, 201, 301, 401}));
  OK(shmem_collect(SHMEM_TEAM_WORLD, dest, source, rig.me % 3));
  CHECK(part(dest, 4) == (std::vector<long>{100, 200, 201, 400}));
  OK(shmem_alltoall(SHMEM_TEAM_WORLD, dest, source, 2));
  for (long index = 0; index < 10; ++index) CHECK(dest[index] == index / 2 * 100 + 2L * rig.me + index % 2);
  OK(shmem_alltoalls(SHMEM_TEAM_WORLD, dest + 20, source, 2, 3, 1));
  for (long index = 0; index < 10; ++index)
    CHECK(dest[20 + index] == (index % 2 == 0 ? index * 50 + 3L * rig.me : 0));
  OK(shmem_collectmem(SHMEM_TEAM_WORLD, nullptr, nullptr, 0));
}

JOB_TEST("reductions of any length work in place, and all get the same bits", .pes = 3) {
  const Rig rig;
  for (const size_t count : {size_t{0}, size_t{1}, size_t{700}, size_t{30001}}) {
    auto* values = static_cast<double*>(shmem_malloc(count * sizeof(double)));
    for (size_t index = 0; index < count; ++index) values[index] = 0.1 * static_cast<double>(index + rig.me);
    OK(shmem_sum_reduce(SHMEM_TEAM_WORLD, values, values, count));
    for (size_t index = 0; index < count; ++index) {
      const std::array<volatile double, 3> terms = {0.1 * static_cast<double>(index),
                                                    0.1 * static_cast<double>(index + 1),
                                                    0.1 * static_cast<double>(index + 2)};
      CHECK(values[index] == terms[0] + terms[1] + terms[2]);
    }
    shmem_free(values);
  }
  static std::array<signed char, 5> small;
  small[0] = static_cast<signed char>(rig.me == 1 ? -6 : 7);
  OK(shmem_min_reduce(SHMEM_TEAM_WORLD, &small[1], small.data(), 1));
  OK(shmem_max_reduce(SHMEM_TEAM_WORLD, &small[2], small.data(), 1));
  OK(shmem_prod_reduce(SHMEM_TEAM_WORLD, &small[3], small.data(), 1));
  OK(shmem_and_reduce(SHMEM_TEAM_WORLD, &small[4], small.data(), 1));
  CHECK(small == (std::array<signed char, 5>{small[0], -6, 7, -38, 2}));
}

JOB_TEST("active sets need no setup, run side by side, and leave a root's dest alone", .pes = 5) {
  const Rig rig;
  const int start = rig.me % 2;
  const int count = 3 - start;
  rig.heap[0] = rig.me + 1;
  shmem_broadcast64(rig.heap + 1, rig.heap, 1, 1, start, 1, count, next_sync());
  CHECK(rig.heap[1] == (rig.me / 2 == 1 ? 0 : start + 3));
  shmem_long_sum_to_all(rig.heap + 2, rig.heap, 1, start, 1, count, rig.heap + 100, next_sync());
  CHECK(rig.heap[2] == (start == 0 ? 9 : 6));
  long* sync = next_sync();
  for (long round = 1; round <= 3; ++round) {
    shmem_p(rig.heap + 3 + round, round, start + (rig.me / 2 + 1) % count * 2);
    shmem_barrier(start, 1, count, sync);
    CHECK(rig.heap[3 + round] == round);
  }
  shmem_barrier_all();

  // PE p sends q + 1 words to PE q.
  std::iota(rig.heap, rig.heap + 5, 10 * rig.me);
  std::array<size_t, 5> zeros{};
  std::array<size_t, 5> sizes = {8, 16, 24, 32, 40};
  std::array<size_t, 5> places = {0, 40, 80, 120, 160};
  std::array<size_t, 5> got{};
  shmem_alltoallv(rig.heap + 200, places.data(), got.data(), rig.heap, zeros.data(), sizes.data(), 0, 0, 5,
                  next_sync());
  for (int pe = 0; pe < 5; ++pe) {
    CHECK(got[pe] == sizes[rig.me]);
    CHECK(rig.heap[200 + 5 * pe + rig.me] == 10 * pe + rig.me);
  }
}

JOB_TEST("threads run collectives on teams of their own at once", .pes = 3) {
  const Rig rig;
  constexpr int threads = 3;
  std::array<shmem_team_t, threads> teams{};
  for (shmem_team_t& team : teams) team = split(SHMEM_TEAM_WORLD, 0, 1, rig.pes);
  in_threads(threads, [&](int thread) {
    long* own = rig.heap + 8 * thread;
    // More messages pass between two PEs than their ring holds.
    for (long round = 0; round < 10; ++round) {
      own[0] = round + thread + rig.me;
      OK(shmem_sum_reduce(teams[thread], own + 1, own, 1));
      CHECK(own[1] == 3 * (round + thread) + 3);
    }
  });
}

JOB_TEST("the heap aligns, keeps what it resizes, and runs out on all PEs together",
         .variables = "SMA_SYMMETRIC_SIZE=1 SHMEM_SYMMETRIC_SIZE='1.5 MiB'",
         .says = "raise SHMEM_SYMMETRIC_SIZE") {
  const Rig rig;
  for (const size_t alignment : {size_t{8}, size_t{256}, size_t{1} << 19}) {
    void* block = shmem_align(alignment, 3);
    CHECK(block != nullptr);
    CHECK(reinterpret_cast<uintptr_t>(block) % alignment == 0);
    shmem_free(block);
  }
  CHECK(shmem_malloc(size_t{2} << 20) == nullptr);
  CHECK(shmem_calloc(SIZE_MAX / 2, 4) == nullptr);
  // With no barrier.
  if (rig.me == 0) shmem_free(shmem_malloc(0));
  void* behind = shmalloc(8);
  shmem_p(rig.heap + 5, 9, rig.next);
  auto* grown = static_cast<long*>(shmem_realloc(rig.heap, size_t{1} << 20));
  CHECK(grown > behind);
  CHECK(shmem_g(grown + 5, rig.next) == 9);
  CHECK(shmem_ptr(grown, rig.me) == grown);
  CHECK(shmem_ptr(grown, rig.next) == nullptr);
  CHECK(shmem_addr_accessible(grown, rig.next) == 1);
  CHECK(shmem_addr_accessible(&grown, rig.next) == 0);
}

JOB_TEST("a refusal on one PE fails an allocation or a split on all", .pes = 3,
         .options =
             "--fault 'refuse call=shmem_malloc,shmem_team_split_strided,shmem_ctx_create from=1 nth=1-3 "
             "expect=3'") {
  const Rig rig;
  shmem_team_t team = SHMEM_TEAM_WORLD;
  shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  CHECK(shmem_malloc(8) == nullptr);
  CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, 2, nullptr, 0, &team) != 0);
  CHECK(team == SHMEM_TEAM_INVALID);
  CHECK((shmem_ctx_create(0, &ctx) != 0) == (rig.me == 1));
  CHECK((ctx == SHMEM_CTX_INVALID) == (rig.me == 1));
  auto* word = static_cast<long*>(shmem_calloc(1, sizeof(long)));
  shmem_atomic_inc(word, 1);
  shmem_barrier_all();
  team = split(SHMEM_TEAM_WORLD, 0, 1, 3);
  OK(shmem_max_reduce(team, word, word, 1));
  CHECK(*word == 3);
}

JOB_TEST("a collective's own messages get through faults", .pes = 3,
         .options = "--fault 'error op=internal p=0.3 attempts=all'") {
  const Rig rig;
  shmem_team_t team = split(SHMEM_TEAM_WORLD, 0, 1, 3);
  for (long round = 1; round <= 10; ++round) {
    shmem_p(rig.heap + round, round, rig.next);
    shmem_quiet();
    OK(shmem_sync(team));
    CHECK(rig.heap[round] == round);
  }
}

JOB_TEST("a program may use DMAPP beside SHMEM, on the same heap") {
  OK(dmapp_init(nullptr, nullptr));
  dmapp_jobinfo_t job;
  OK(dmapp_get_jobinfo(&job));
  long* words = nullptr;
  {
    const Rig rig;
    words = rig.heap;
    OK(dmapp_aadd_qw(words, &job.sheap_seg, rig.next, 4));
    shmem_atomic_inc(words, rig.next);
  }
  CHECK(words[0] == 5);
  OK(dmapp_finalize());
}
