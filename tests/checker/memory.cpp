// What the checker keeps, what it takes an uninstrumented PE to know, and the blocks of the heap.
#include "nic_sim/faults/suppression.hpp"
#include "tests/checker/bench.hpp"

namespace test {
namespace {

constexpr Extent block{Address{0x1000}, 64};
constexpr uint64_t own_buffer = 0x100;

}  // namespace

TEST_CASE("ten times the operations leave the checker with no more records") {
  const bool has_barriers = GENERATE(false, true);
  const auto most_records = [&](uint64_t rounds) {
    Bench bench(2, Sight::none);
    size_t most = 0;
    for (uint64_t round = 0; round < rounds; ++round) {
      // With barriers each round has new addresses.
      const uint64_t offset = 0x1000 + 8 * (has_barriers ? round : round % 100);
      bench.carry_out(
          bench.describe(1, round % 2, Action::put, own_buffer, 1 - round % 2, {Address{offset}, 8}));
      if (has_barriers && round % 100 == 0) bench.barrier(2, round / 100);
      most = std::max(most, bench.checker.records());
    }
    CHECK(bench.kinds().empty());
    return most;
  };
  CHECK(most_records(50'000) <= most_records(5'000) * 11 / 10);
}

TEST_CASE("a race outlasts any amount of other traffic and barriers") {
  Bench bench(3, Sight::none);
  const SharedPost unfinished = bench.describe(1, 0, Action::put, own_buffer, 2, block);
  bench.checker.post({1}, unfinished, {});
  bench.checker.land(unfinished, 0);
  for (uint64_t round = 0; round < 20'000; ++round) {
    bench.carry_out(bench.describe(2, 1, Action::put, own_buffer, 0, {Address{0x2000 + 16 * round}, 16}));
    if (round % 1000 == 0) bench.barrier(3, round / 1000);
  }
  bench.carry_out(bench.describe(3, 1, Action::get, 2 * own_buffer, 2, block));
  CHECK(bench.racing_lines() == std::set<std::pair<uint32_t, uint32_t>>{{1, 3}});
}

TEST_CASE("an uninstrumented PE may have polled what has landed in it, and nothing else") {
  // PE 0 puts to PE 2 and then a flag somewhere. PE 1 then puts to the same place of PE 2.
  const auto [flag_target, sight, kinds] =
      GENERATE(table<uint32_t, Sight, std::string>({{1, Sight::none, ""},
                                                    {1, Sight::partial, ""},
                                                    {1, Sight::full, "overlap"},
                                                    {2, Sight::none, "overlap"}}));
  Bench bench(3, sight);
  bench.carry_out(bench.describe(1, 0, Action::put, own_buffer, 2, block));
  bench.carry_out(bench.describe(2, 0, Action::put, own_buffer, flag_target, {Address{0x2000}, 8}));
  bench.carry_out(bench.describe(3, 1, Action::put, own_buffer, 2, block));
  CHECK(bench.kinds() == kinds);
}

TEST_CASE("a word that its uninstrumented owner has changed tells what the owner knew") {
  const uint64_t fetched = GENERATE(0, 1);
  Bench bench(3, Sight::none);
  bench.carry_out(bench.describe(1, 0, Action::put, own_buffer, 2, block));
  const SharedPost poll = bench.describe(2, 1, Action::get, 2 * own_buffer, 0, {Address{0x2000}, 8});
  bench.checker.post({2}, poll, {});
  bench.checker.land(poll, fetched);
  bench.checker.complete({2}, *poll, Completion::global);
  bench.carry_out(bench.describe(3, 1, Action::put, own_buffer, 2, block));
  CHECK(bench.kinds() == (fetched == 0 ? "overlap" : ""));
}

TEST_CASE("a poll of the last word proves a whole put only if that lands in order") {
  const auto [order, word, kinds] = GENERATE(table<Order, uint64_t, std::string>(
      {{Order::none, 0, "cpu-race"}, {Order::none, 7, ""}, {Order::strict, 0, ""}}));
  Bench bench(2, Sight::full);
  const SharedPost put = bench.describe(1, 0, Action::put, own_buffer, 1, block);
  put->promised_order = order;
  bench.carry_out(put);
  bench.note({2}, GNISIM_NOTE_ATOMIC_LOAD, raw(block.end()) - 8, 8, 2);
  bench.note({2}, GNISIM_NOTE_LOAD, raw(block.start) + 8 * word, 8, 3);
  CHECK(bench.kinds() == kinds);
}

TEST_CASE("a put of a word mixes with an AMO only where the region is relaxed") {
  const bool is_relaxed = GENERATE(false, true);
  Bench bench(3, Sight::none);
  const SharedPost put = bench.describe(1, 0, Action::put, own_buffer, 2, {block.start, 8});
  put->is_relaxed = is_relaxed;
  bench.carry_out(put);
  bench.carry_out(bench.describe(2, 1, Action::amo, own_buffer, 2, {block.start, 8}));
  CHECK(bench.kinds() == (is_relaxed ? "mixed-atomics" : ""));
}

TEST_CASE("a put may reach a block that its target has yet to allocate, and is not wiped out by that") {
  Bench bench(2, Sight::none);
  bench.checker.allocate({1}, block, bench.site(1));
  bench.carry_out(bench.describe(2, 0, Action::put, own_buffer, 1, {block.start + 16, 16}));
  const std::vector<Extent> fresh = bench.checker.allocate({2}, block, bench.site(1));
  CHECK(bench.kinds().empty());
  REQUIRE(fresh.size() == 2);
  CHECK(fresh[0].end() == block.start + 16);
  CHECK(fresh[1].start == block.start + 32);
  CHECK(fresh[1].end() == block.end());
}

TEST_CASE("a transfer to a freed block is found whichever PE frees first") {
  const bool is_target_first = GENERATE(false, true);
  Bench bench(2, Sight::none);
  for (const Space process : {1, 2}) bench.checker.allocate({process}, block, bench.site(1));
  bench.checker.free({1}, block.start, bench.site(2), false);
  if (is_target_first) bench.checker.free({2}, block.start, bench.site(2), false);
  bench.carry_out(bench.describe(3, 0, Action::put, own_buffer, 1, block));
  if (!is_target_first) bench.checker.free({2}, block.start, bench.site(2), false);
  CHECK(bench.kinds() == "use-after-free");
}

TEST_CASE("suppressions are read as people save them") {
  const auto entries = faults::entries_of_list(
      "\xEF\xBB\xBF# seqlock\r\n\r\n Overlap : app.c:7  # why\r\ncpu_race:\xC2\xA0main\r*:*");
  REQUIRE(entries.size() == 3);
  CHECK(entries[0].first == 3);
  const CallStack stack = {{"main", "src/app.c", 7, "/app"}};
  CHECK(faults::Suppression(entries[0].second).matches(Misuse::overlap, stack));
  CHECK_FALSE(faults::Suppression(entries[0].second).matches(Misuse::cpu_race, stack));
  CHECK(faults::Suppression(entries[1].second).matches(Misuse::cpu_race, stack));
  CHECK(faults::Suppression(entries[2].second).matches(Misuse::bounds, {}));
  for (const char* wrong : {"overlap", "app.c:7", "overlap:", "race:main"})
    CHECK_THROWS_AS(faults::Suppression(wrong), faults::BadInput);
}

}  // namespace test
