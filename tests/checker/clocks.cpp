#include <array>
#include <random>

#include "tests/checker/bench.hpp"

namespace test {

TEST_CASE("vector clocks that share their storage agree with plain ones") {
  constexpr Timeline timelines = 12;
  std::mt19937 random(GENERATE(range(0U, 20U)));
  std::array<VectorClock, 5> clocks;
  std::array<std::array<Time, timelines>, clocks.size()> plain{};
  for (int step = 0; step < 300; ++step) {
    const size_t to = random() % clocks.size();
    const size_t from = random() % clocks.size();
    if (to == from || random() % 2 == 0) {
      const Epoch epoch{static_cast<Timeline>(random() % timelines), random() % (step + 1)};
      clocks[to].raise(epoch);
      plain[to][epoch.timeline] = std::max(plain[to][epoch.timeline], epoch.time);
    } else {
      REQUIRE(clocks[to].knows(clocks[from]) ==
              std::equal(plain[to].begin(), plain[to].end(), plain[from].begin(), std::greater_equal<>()));
      clocks[to].join(clocks[from]);
      for (Timeline each = 0; each < timelines; ++each)
        plain[to][each] = std::max(plain[to][each], plain[from][each]);
    }
    std::array<Time, timelines> shared{};
    for (Timeline each = 0; each < timelines; ++each) shared[each] = clocks[to].of(each);
    REQUIRE(shared == plain[to]);
  }
}

}  // namespace test
