// The seed's choices of turns.
#include <set>
#include <vector>

#include "nic_sim/daemon/simulation/turn_order.hpp"
#include "tests/support/catch.hpp"

using gnisim::Duration;
using gnisim::daemon::TurnOrder;

TEST_CASE("a seed gives the same turns each time, and another seed gives others") {
  const auto turns_of = [](uint64_t seed) {
    TurnOrder order(seed, false);
    std::vector<std::pair<size_t, uint32_t>> turns(50);
    for (auto& [index, calls] : turns) {
      const TurnOrder::Choice choice = order.next(4);
      std::tie(index, calls) = std::tie(choice.index, choice.calls);
    }
    return turns;
  };
  CHECK(turns_of(1) == turns_of(1));
  CHECK(turns_of(1) != turns_of(2));
}

TEST_CASE("every ready thread gets turns, from a single call to hundreds") {
  TurnOrder order(GENERATE(range(0, 5)), false);
  std::set<size_t> indexes;
  std::set<uint32_t> lengths;
  for (int turn = 0; turn < 500; ++turn) {
    const TurnOrder::Choice choice = order.next(8);
    indexes.insert(choice.index);
    lengths.insert(choice.calls);
  }
  CHECK(indexes == std::set<size_t>{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(*lengths.begin() == 1);
  CHECK(*lengths.rbegin() > 256);
}

TEST_CASE("a thread is slowed only under chaos, and ever more seldom") {
  const auto slowed_of_1000 = [](bool has_slow_pes, uint64_t pauses) {
    TurnOrder order(1, has_slow_pes);
    int slowed = 0;
    for (int pause = 0; pause < 1000; ++pause) slowed += order.pause(pauses) != Duration{} ? 1 : 0;
    return slowed;
  };
  CHECK(slowed_of_1000(false, 0) == 0);
  CHECK(slowed_of_1000(true, 0) > 150);
  CHECK(slowed_of_1000(true, 1000) < 15);
}
