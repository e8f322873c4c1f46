// The timing model against the published figures, with no host in the way.
#include <cmath>

#include "nic_sim/model/network_timing.hpp"
#include "nic_sim/port/gap_filter.hpp"
#include "tests/support/catch.hpp"

using namespace gnisim;
using TimedTransfer = NetworkTiming::Transfer;

namespace {

TimedTransfer transfer(uint32_t from, uint32_t to, Action action, uint64_t bytes, Unit unit = Unit::fma) {
  return {from, Pe{from}, NicAddress{from}, NicAddress{to}, action, unit, false, bytes};
}

// Posts each transfer `count` times at once. Gives each one's last passage, by its initiator.
std::map<uint64_t, NetworkTiming::Passage> run(Chip chip, const std::vector<TimedTransfer>& transfers,
                                               int count = 1) {
  NetworkTiming network(Topology::of(chip), Timing(chip));
  for (const TimedTransfer& each : transfers) {
    for (int posted = 0; posted < count; ++posted) network.post(each, {});
  }
  std::map<uint64_t, NetworkTiming::Passage> last;
  while (network.next_step()) {
    if (const auto passage = network.step()) last[passage->ticket] = *passage;
  }
  return last;
}

double completion_ns(Chip chip, const TimedTransfer& one, int count = 1) {
  return run(chip, {one}, count).at(one.ticket).completes.count();
}

double megabytes_per_second(Chip chip, const TimedTransfer& one) {
  return 64e3 * static_cast<double>(one.bytes) / completion_ns(chip, one, 64);
}

bool is_near(double value, double published, double share = 0.1) {
  return std::abs(value / published - 1) <= share;
}

}  // namespace

TEST_CASE("small transfers take the published times, and each hop adds its own") {
  for (const auto& [chip, put, get, hop] :
       {std::tuple{Chip::aries, 800, 1600, 100}, {Chip::gemini, 700, 1250, 105}}) {
    CHECK(is_near(run(chip, {transfer(0, 1, Action::put, 8)}).at(0).reaches_target.count(), put, 0.02));
    const double near = completion_ns(chip, transfer(0, 1, Action::get, 8));
    CHECK(is_near(near, get, 0.02));
    for (const uint32_t node : {4U, 70U, 5000U}) {
      const auto hops = static_cast<double>(Topology::of(chip).route(NicAddress{node}, NicAddress{0}).size());
      CHECK(is_near(completion_ns(chip, transfer(0, node, Action::get, 8)) - near, 2 * hop * hops, 0.01));
    }
  }
}

TEST_CASE("routes are shortest ones") {
  const auto hops = [](Chip chip, uint32_t router) {
    const Topology topology = Topology::of(chip);
    return topology.route(NicAddress{0}, NicAddress{router * topology.nodes_per_router()}).size();
  };
  CHECK((hops(Chip::gemini, 0) == 0 && hops(Chip::gemini, 12) == 12 && hops(Chip::gemini, 23) == 1 &&
         hops(Chip::gemini, 16 * 24 + 24 + 1) == 3));
  CHECK((hops(Chip::aries, 15) == 1 && hops(Chip::aries, 16) == 1 && hops(Chip::aries, 17) == 2 &&
         hops(Chip::aries, 17 * 96 + 17) == 5));
}

TEST_CASE("streams reach the published rates") {
  for (const auto& [kibibytes, rate] :
       {std::pair{4, 4439}, {8, 6129}, {16, 7506}, {64, 9229}, {128, 9517}, {1024, 8401}})
    CHECK(is_near(megabytes_per_second(Chip::aries, transfer(0, 4, Action::put, kibibytes << 10, Unit::bte)),
                  rate));
  CHECK(is_near(megabytes_per_second(Chip::gemini, transfer(0, 2, Action::get, 1 << 20, Unit::bte)), 6911,
                0.01));
  CHECK(is_near(megabytes_per_second(Chip::aries, transfer(0, 1, Action::put, 1 << 20)), 3700, 0.01));
  // Along y, and on a single path.
  CHECK(is_near(megabytes_per_second(Chip::gemini, transfer(0, 48, Action::put, 1 << 20, Unit::bte)), 4680,
                0.01));
  TimedTransfer ordered = transfer(0, 4, Action::put, 1 << 20, Unit::bte);
  ordered.is_ordered = true;
  CHECK(is_near(megabytes_per_second(Chip::aries, ordered), 5250, 0.01));
}

TEST_CASE("those who contend share evenly: a node, a link and an AMO unit") {
  std::vector<TimedTransfer> funnel;
  std::vector<TimedTransfer> hammers;
  for (uint32_t node = 1; node <= 8; ++node) {
    funnel.push_back(transfer(node, 0, Action::put, 1 << 20, Unit::bte));
    hammers.push_back(transfer(node, 0, Action::amo, 8));
  }
  for (const auto& [node, passage] : run(Chip::aries, funnel, 4))
    CHECK(is_near((4 << 20) / passage.completes.count(), 9.2 / 8, 0.05));
  for (const auto& [node, passage] : run(Chip::gemini, hammers, 1000))
    CHECK(is_near(passage.completes.count(), 8 * 1000 * 10));
  for (const auto& [node, passage] : run(Chip::gemini, {transfer(0, 4, Action::put, 1 << 20, Unit::bte),
                                                        transfer(2, 6, Action::put, 1 << 20, Unit::bte)}))
    CHECK(is_near((1 << 20) / passage.completes.count(), 9.375 / 2, 0.05));
}

TEST_CASE("a small transfer does not wait for the whole of a large one") {
  const auto passages =
      run(Chip::aries, {transfer(1, 0, Action::put, 1 << 24, Unit::bte), transfer(2, 0, Action::put, 8)});
  CHECK(passages.at(2).completes.count() < 3000);
}

TEST_CASE("a short gap counts only where it is usual, and a long one always") {
  using namespace std::chrono_literals;
  port::GapFilter filter{};
  const auto count = [&](Duration time, uint64_t place, bool was_interrupted = false) {
    return filter.count({time, was_interrupted}, place, false);
  };
  for (int round = 0; round < 10; ++round) {
    CHECK(count(0us, 1) == 0us);
    CHECK(count(2us, 2) == 2us);
  }
  CHECK(count(2us, 1) == 0us);
  CHECK(count(30us, 1, true) == 0us);
  CHECK(count(10us, 1) == 10us);
}
