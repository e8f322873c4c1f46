// The seed's choices of turns, and the host's as a script records and forces them.
#include <set>
#include <vector>

#include "nic_sim/daemon/simulation/script.hpp"
#include "nic_sim/daemon/simulation/turn_order.hpp"
#include "tests/support/catch.hpp"

using namespace gnisim;
using namespace gnisim::daemon;
using namespace std::chrono_literals;

namespace {

void add_threads(TurnOrder& order, uint32_t count) {
  for (uint32_t pe = 0; pe < count; ++pe) order.add({Pe{pe}}, {});
}

faults::Recording record(uint64_t steps) {
  Script script({});
  for (uint64_t step = 1; step <= steps; ++step) script.note_step(step, true);
  script.close();
  return faults::parse_recordings("", faults::format_digests({&script.recording(), 1})).at(0);
}

}  // namespace

TEST_CASE("a seed gives the same turns each time, and another seed gives others") {
  const auto turns_of = [](uint64_t seed) {
    TurnOrder order(seed, false);
    add_threads(order, 4);
    std::vector<std::pair<uint32_t, uint32_t>> turns(50);
    for (auto& turn : turns) {
      const TurnOrder::Choice choice = order.next({});
      turn = {raw(choice.thread.pe), choice.calls};
    }
    return turns;
  };
  CHECK(turns_of(1) == turns_of(1));
  CHECK(turns_of(1) != turns_of(2));
}

TEST_CASE("every ready thread gets turns, from a single call to hundreds") {
  TurnOrder order(GENERATE(range(0, 5)), false);
  add_threads(order, 8);
  std::set<size_t> indexes;
  std::set<uint32_t> lengths;
  for (int turn = 0; turn < 500; ++turn) {
    const TurnOrder::Choice choice = order.next({});
    indexes.insert(raw(choice.thread.pe));
    lengths.insert(choice.calls);
  }
  CHECK(indexes == std::set<size_t>{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(*lengths.begin() == 1);
  CHECK(*lengths.rbegin() > 256);
}

TEST_CASE("in a calm order a thread goes on for its share, and then each other has one") {
  TurnOrder order(GENERATE(range(0, 5)), true);
  add_threads(order, 3);
  std::vector<size_t> holders;
  for (ModelTime now(1ms); now < ModelTime(60ms); now += 100us) {
    const faults::ThreadName holder = order.next(now).thread;
    order.remove(holder);
    order.add(holder, now);
    const size_t index = raw(holder.pe);
    if (holders.empty() || holders.back() != index) holders.push_back(index);
  }
  REQUIRE(holders.size() == 6);
  CHECK(std::set(holders.begin(), holders.begin() + 3).size() == 3);
  CHECK(std::equal(holders.begin(), holders.begin() + 3, holders.begin() + 3));
}

TEST_CASE("a replay is found to diverge at or soon after the step that differs") {
  const auto [steps, wrong, slack] = GENERATE(table<uint64_t, uint64_t, uint64_t>(
      {{10, 4, 1}, {1000, 1000, 0}, {100'000, 7, 256}, {100'000, 99'999, 1}}));
  Script replay(record(steps));
  uint64_t step = 1;
  while (step <= steps && replay.note_step(step == wrong ? 0 : step, true)) ++step;
  CHECK(step >= wrong);
  CHECK(step <= wrong + slack);

  Script faithful(record(steps));
  bool agrees = true;
  for (step = 1; faithful.is_replaying(); ++step) agrees &= faithful.note_step(step, true);
  CHECK(agrees);
  CHECK(step == steps + 1);
}

TEST_CASE("a recording ends at the last progress, and its choices read back as they were") {
  const faults::Choice kept{faults::Choice::Kind::take_away, 1, 5us, {Pe{2}, 1, 7}, 40};
  Script script({});
  script.note(kept);
  script.note_step(1, true);
  script.note({faults::Choice::Kind::admit, 1, 9us});
  script.note_step(2, false);
  script.close();
  const std::vector<faults::Recording> jobs = {{}, script.recording()};
  const auto read = faults::parse_recordings(faults::format_choices(jobs), faults::format_digests(jobs));
  REQUIRE(read.size() == 2);
  CHECK(read[1].choices == std::vector{kept});
  CHECK(read[1].digest == record(1).digest);
  CHECK_THROWS_AS(faults::parse_recordings("x:1:2:3:4:5:6", ""), faults::BadInput);
  CHECK_THROWS_AS(faults::parse_recordings("", "9:1:1:AB"), faults::BadInput);
}
