// What a summary makes of waits and transfers: their causes, the critical path, the timeline and the links.
#include <fmt/format.h>

#include <cmath>

#include "nic_sim/daemon/monitors/wait_causes.hpp"
#include "nic_sim/model/dice.hpp"
#include "nic_sim/observe/critical_path.hpp"
#include "nic_sim/observe/link_loads.hpp"
#include "nic_sim/observe/timeline.hpp"
#include "nic_sim/observe/wait_totals.hpp"
#include "tests/support/catch.hpp"

namespace test::analysis {

using namespace gnisim;
using namespace gnisim::observe;
using gnisim::daemon::WaitCauses;

namespace {

WaitRecord wait_of(uint32_t pe, double begun, double ended, WaitCause cause = {}, uint32_t awaited = 0,
                   double caused = 0) {
  return {Pe{pe}, 0, WaitKind::call, begun, ended, cause, Pe{awaited}, caused};
}

// Each segment is "PE:PART BEGIN-END".
std::string path_through(const std::vector<WaitRecord>& waits, const std::vector<double>& ends) {
  CriticalPath path(static_cast<uint32_t>(ends.size()));
  for (const WaitRecord& wait : waits) path.add(wait, 0);
  std::vector<std::optional<Life>> lives;
  lives.reserve(ends.size());
  for (const double end : ends) lives.emplace_back(Life{static_cast<Pe>(lives.size()), 0, end});
  std::string text;
  for (const auto& segment : path.follow(lives))
    text += fmt::format("{}:{} {}-{}; ", raw(segment.pe), CriticalPath::part_names.at(raw(segment.part)),
                        segment.begin, segment.end);
  return text;
}

}  // namespace

TEST_CASE("a wait is put down to the last thing that could end it") {
  const auto [kind, cause, awaited] =
      GENERATE(table<WaitKind, WaitCause, uint32_t>({{WaitKind::call, WaitCause::transfer, 1},
                                                     {WaitKind::spin, WaitCause::peer, 2},
                                                     {WaitKind::watch, WaitCause::peer, 2},
                                                     {WaitKind::polls, WaitCause::peer, 2},
                                                     {WaitKind::sleep, WaitCause::unknown, 0}}));
  WaitCauses causes(4);
  causes.note_completion(Pe{0}, Pe{1}, 12, {Pe{0}, 5});
  causes.note_landing(Pe{0}, 15, {Pe{2}, 14}, false);
  causes.note_landing(Pe{0}, 21, {Pe{3}, 20}, true);
  WaitRecord wait = wait_of(0, 10, 20);
  wait.kind = kind;
  causes.explain(wait);
  CHECK(wait.cause == cause);
  CHECK(raw(wait.awaited) == awaited);
}

TEST_CASE("what a waiting PE passes on keeps its origin") {
  WaitCauses causes(3);
  causes.note_landing(Pe{1}, 8, causes.origin_of_post(Pe{2}, 7, std::nullopt), true);
  causes.note_landing(Pe{0}, 9, causes.origin_of_post(Pe{1}, 8, 3), true);
  WaitRecord wait = wait_of(0, 1, 9);
  causes.explain(wait);
  CHECK(raw(wait.awaited) == 2);
  CHECK(wait.caused == 7);
  CHECK(raw(causes.origin_of_post(Pe{1}, 10, std::nullopt).pe) == 1);
}

TEST_CASE("the critical path crosses to whoever has ended each wait") {
  using enum WaitCause;
  CHECK(path_through({wait_of(0, 2, 11, peer, 1, 10)}, {20, 15}) ==
        "1:computing 0-10; 0:network 10-11; 0:computing 11-20; ");
  CHECK(path_through({wait_of(0, 1, 9, unfinished)}, {9, 8}) == "1:computing 0-8; ");
  // The computation beside a transfer is not on it.
  CHECK(path_through({wait_of(0, 8, 10, transfer, 1, 3)}, {12, 1}) ==
        "0:computing 0-3; 0:network 3-10; 0:computing 10-12; ");
  CHECK(path_through({wait_of(0, 2, 5)}, {6}) == "0:computing 0-2; 0:waiting 2-5; 0:computing 5-6; ");
}

TEST_CASE("whatever the waits say, the critical path ends, and has no gap") {
  const Dice dice(GENERATE(range(0, 50)));
  constexpr uint32_t pes = 4;
  CriticalPath path(pes);
  std::vector<std::optional<Life>> lives;
  for (uint32_t pe = 0; pe < pes; ++pe) {
    for (uint32_t begun = 0; begun < 1000; begun += 10) {
      const Dice roll = dice.about(pe).about(begun);
      path.add(wait_of(pe, begun, static_cast<double>(begun + roll.about(1).below(11)),
                       static_cast<WaitCause>(roll.about(2).below(3)),
                       static_cast<uint32_t>(roll.about(3).below(pes + 1)),
                       static_cast<double>(begun + roll.about(4).below(20))),
               0);
    }
    lives.emplace_back(Life{Pe{pe}, 0, 1000});
  }
  double reached = 0;
  for (const auto& segment : path.follow(lives))
    REQUIRE(segment.begin == std::exchange(reached, segment.end));
  CHECK(reached == 1000);
}

TEST_CASE("a full timeline keeps its totals, and a long hold takes no detail from the rest") {
  const Dice dice(GENERATE(range(0, 5)));
  Timeline timeline(2000);
  double time = 0;
  double busy = 0;
  constexpr uint64_t count = 5000;
  for (uint64_t index = 0; index < count; ++index) {
    const double length = index == count / 2 ? 1e9 : static_cast<double>(1 + dice.about(index).below(4));
    timeline.add(Pe{1}, time, time + length, 0, no_pe);
    busy += length;
    time += length + 1;
  }
  const std::vector<Span>& spans = timeline.spans_of(Pe{1});
  CHECK(spans.size() <= 100);
  CHECK(spans.size() >= 50);
  Span sum{.count = 0};
  for (const Span& span : spans) {
    CHECK((span.count == 1 || span.end - span.begin < 2000));
    sum.busy += span.busy;
    sum.count += span.count;
  }
  CHECK(sum.busy == busy);
  CHECK(sum.count == count);
}

TEST_CASE("transfers that overlap are one span, and those that only touch are two") {
  Timeline timeline(1);
  for (const auto& [begin, end] : {std::pair(2, 3), {4, 5}, {1, 6}, {6, 7}})
    timeline.add(Pe{0}, begin, end, 0, no_pe);
  const std::vector<Span>& spans = timeline.spans_of(Pe{0});
  REQUIRE(spans.size() == 2);
  CHECK(spans[0].count == 3);
  CHECK(spans[0].busy == 5);
}

TEST_CASE("a site's waits name the PE with a large share, and the others together") {
  WaitTotals totals;
  totals.add(wait_of(0, 0, 60, WaitCause::peer, 3), 7);
  for (const uint32_t target : {1, 2}) totals.add(wait_of(0, 0, 20, WaitCause::transfer, target), 7);
  totals.add(wait_of(1, 0, 5), 8);
  const auto longest = totals.longest(5);
  REQUIRE(longest.size() == 2);
  CHECK(longest[0]->whom() == "PE 3 (60%), own transfers to PEs 1-2 (40%)");
  CHECK(longest[1]->whom().empty());
}

TEST_CASE("data loads the links on its way, and a get's flows to its initiator") {
  LinkLoads links(
      {Topology::of(Chip::gemini), {NicAddress{0}, NicAddress{1}, NicAddress{2}}, {2e9, 1e9, 1e9}});
  links.add({Pe{2}, Pe{0}, Traffic::put, {}, 6400});
  links.add({Pe{0}, Pe{1}, Traffic::get, {}, 3200});
  const auto busiest = links.busiest(2);
  CHECK(busiest.at(0).name == "from router 0,0,1 to 0,0,0");
  CHECK(std::abs(busiest.at(0).busy - 6.4) < 1e-9);
  CHECK(busiest.at(1).name == "into node 0 (PE 0)");
  CHECK(busiest.at(1).bytes == 9600);
}

}  // namespace test::analysis
