// Shrinking, against failures whose causes are known.
#include <random>
#include <set>

#include "tests/support/catch.hpp"
#include "tools/gnisim/explore/shrink.hpp"

using namespace gnisim;
using namespace gnisim::command;

namespace {

// The line of a rule's place, and a number of its nth=.
using Operations = std::set<std::pair<uint64_t, uint64_t>>;

// Gives what is left, and how many runs that has taken.
std::pair<Rules, size_t> shrink_to(const Operations& needed, uint64_t lines, uint64_t hits) {
  Rules rules;
  for (uint64_t line = 1; line <= lines; ++line)
    rules.push_back(faults::parse_rule("delay 1ms from=" + std::to_string(line) + " at=a.c:" +
                                       std::to_string(line / 2 + 1) + " nth=1-" + std::to_string(hits)));
  const auto fails = [&](const Rules& some) {
    return std::all_of(needed.begin(), needed.end(), [&](const auto& operation) {
      return std::any_of(some.begin(), some.end(), [&](const faults::Rule& rule) {
        return rule.from.contains(operation.first) && rule.nth.contains(operation.second);
      });
    });
  };
  size_t runs = 0;
  const FirstFailing first_failing = [&](size_t count, const auto& candidate) -> std::optional<size_t> {
    for (size_t index = 0; index < count; ++index) {
      if (++runs, fails(candidate(index))) return index;
    }
    return std::nullopt;
  };
  Rules left = shrink(rules, first_failing);
  CHECK(fails(left));
  return {std::move(left), runs};
}

}  // namespace

TEST_CASE("shrinking leaves just the operations that a failure needs") {
  std::mt19937 random(GENERATE(range(0, 20)));
  Operations needed;
  for (uint64_t count = 1 + random() % 3; count != 0; --count)
    needed.emplace(1 + random() % 20, 1 + random() % 50);
  CHECK(count_operations(shrink_to(needed, 20, 50).first) == needed.size());
}

TEST_CASE("a cause in the last of thousands of iterations takes few runs") {
  const auto [rules, runs] = shrink_to({{3, 5000}}, 8, 5000);
  CHECK(count_operations(rules) == 1);
  CHECK(runs <= 12);
}
