// The rule of order, and the scheduler and the poster's lanes held against it.
#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <vector>

#include "tests/daemon/testbed.hpp"

namespace test {
namespace {

constexpr uint64_t seeds = 60;
constexpr size_t posts_per_seed = 40;

// It gives each transfer the holds that the test has set last.
struct FixedHolds : Steering {
  bool is_idle() const override { return false; }
  faults::Fate decide(Process& /*process*/, const faults::Subject& /*subject*/) override {
    return {.holds = holds};
  }
  void retire(const Process& /*process*/, uint64_t /*operation*/) override {}

  std::vector<Holds::Hold> holds;
};

struct Planned {
  Ordering ordering() const {
    return {&descriptor.transaction,
            descriptor.transaction.order,
            descriptor.has(Descriptor::marked),
            descriptor.is_order_optional() && late != Duration{},
            fences_before,
            descriptor.operation,
            descriptor.has(Descriptor::signal)};
  }

  Descriptor descriptor;
  Duration posted{};
  Duration early{};
  Duration late{};
  uint64_t fences_before = 0;
  TransferId id{};
};

Planned plan(const Testbed& testbed, const Dice& dice, uint64_t number) {
  const Unit unit = dice.about("unit").below(2) == 0 ? Unit::fma : Unit::bte;
  Planned planned{testbed.put(1 + dice.about("to").below(2), unit,
                              static_cast<Order>(dice.about("order").below(4)),
                              8 * dice.about("offset").below(4), 8 * (1 + dice.about("bytes").below(2)))};
  Transaction& transaction = planned.descriptor.transaction;
  transaction.command = dice.about("mailbox").below(2);
  if (dice.about("get").below(3) == 0) transaction.action = Action::get;
  if (unit == Unit::bte && dice.about("fence").below(8) == 0) transaction.flags = Transaction::fence;
  if (dice.about("marked").below(2) == 0) planned.descriptor.traits = Descriptor::marked;
  if (dice.about("is early").below(3) == 0) planned.early = 1us * dice.about("early").below(100);
  if (dice.about("is late").below(4) == 0) planned.late = 1us * dice.about("late").below(100);
  // Two posts make an operation.
  const uint64_t operation = number / 2 + 1;
  planned.descriptor.operation = {.id = operation, .stream = dice.about("stream").below(3)};
  if (dice.about("follows").below(4) == 0)
    planned.descriptor.operation.after = dice.about("after").below(operation);
  if (dice.about("signal").below(4) == 0) planned.descriptor.traits |= Descriptor::signal;
  return planned;
}

// Posts them a little apart. It also checks that the lanes send each one that has an open predecessor to the
// daemon.
std::vector<Planned> post_at_random(Testbed& testbed, FixedHolds& steering, uint64_t seed,
                                    const std::function<void(const Dice&)>& between) {
  std::vector<Planned> all;
  all.reserve(posts_per_seed);
  for (uint64_t fences = 0; all.size() < posts_per_seed;) {
    const Dice dice = Dice(seed).about(all.size());
    Planned& next = all.emplace_back(plan(testbed, dice, all.size()));
    next.posted = testbed.loop.now().time_since_epoch();
    next.fences_before = fences;
    fences += next.descriptor.transaction.has(Transaction::fence) ? 1 : 0;
    const bool has_open_predecessor = std::any_of(all.begin(), all.end() - 1, [&](const Planned& earlier) {
      return !testbed.story(earlier.id).completed &&
             relation(next.ordering(), earlier.ordering()) != Relation::free;
    });
    if (has_open_predecessor && !next.ordering().may_follow_in_stream())
      REQUIRE(may_follow(next.descriptor.transaction,
                         [&](size_t lane) { return testbed.process(0).page().is_in_flight(lane); }));
    steering.holds = {{{}, next.early}};
    if (next.late != Duration{}) steering.holds.push_back({{}, next.late, faults::Part::completion});
    next.id = testbed.post(next.descriptor);
    between(dice);
    testbed.loop.run_for(1us * dice.about("gap").below(5));
  }
  return all;
}

}  // namespace

TEST_CASE("the relation of two transfers follows their modes, engines, targets and fences") {
  struct Side {
    Order order;
    Unit unit = Unit::fma;
    uint64_t offset = 0;
    uint32_t node = 0;
    uint8_t flags = 0;
    bool is_runtimes = false;
  };
  struct Row {
    Side earlier;
    Side later;
    Relation expected;
  };
  using enum Order;
  using enum Relation;
  constexpr std::array rows = {
      Row{{none}, {none}, free},
      Row{{strict}, {none}, free},
      Row{{none}, {strict}, free},
      Row{{strict}, {strict, Unit::fma, 64}, lands_after},
      Row{{strict}, {strict, Unit::fma, 0, 1}, free},
      Row{{strict}, {strict, Unit::bte}, free},
      Row{{strict, Unit::fma, 0, 0, 0, true}, {strict, Unit::bte, 0, 0, 0, true}, lands_after},
      Row{{per_address}, {per_address, Unit::fma, 4}, lands_after},
      Row{{per_address}, {per_address, Unit::fma, 8}, free},
      Row{{per_address}, {strict}, lands_after},
      Row{{per_address}, {per_address, Unit::fma, 64, 0, Transaction::sync_flag}, lands_after},
      Row{{per_mailbox}, {per_mailbox, Unit::fma, 64}, lands_after},
      Row{{per_mailbox}, {strict}, free},
      Row{{none, Unit::bte, 0, 0, Transaction::fence}, {none, Unit::bte, 0, 1}, follows_response},
      Row{{none, Unit::bte}, {none, Unit::bte, 0, 1, Transaction::fence}, follows_response},
      Row{{none, Unit::bte, 0, 0, Transaction::fence}, {none}, free},
  };
  const auto transaction_of = [](const Side& side) {
    return Transaction{.unit = side.unit,
                       .order = side.order,
                       .flags = side.flags,
                       .target = NicAddress{side.node},
                       .remote_offset = side.offset,
                       .length = 8};
  };
  for (const Row& row : rows) {
    INFO("row " << &row - rows.data());
    const Transaction first = transaction_of(row.earlier);
    const Transaction second = transaction_of(row.later);
    CHECK(relation(
              {&second, second.order, row.later.is_runtimes, false, first.has(Transaction::fence) ? 1U : 0U},
              {&first, first.order, row.earlier.is_runtimes}) == row.expected);
  }
}

TEST_CASE("a post follows the operations of its stream up to its fence, and a signal its own") {
  const Transaction put{.length = 8};
  const auto follows = [&](Operation later, bool is_signal, Operation earlier) {
    return relation({.transaction = &put, .operation = later, .is_signal = is_signal},
                    {.transaction = &put, .operation = earlier}) == Relation::follows_response;
  };
  CHECK(follows({.id = 5, .stream = 1, .after = 3}, false, {.id = 3, .stream = 1}));
  CHECK_FALSE(follows({.id = 5, .stream = 1, .after = 3}, true, {.id = 4, .stream = 1}));
  CHECK_FALSE(follows({.id = 5, .stream = 1, .after = 3}, false, {.id = 3, .stream = 2}));
  CHECK_FALSE(follows({.id = 5, .after = 3}, true, {.id = 3}));
  CHECK(follows({.id = 5, .stream = 1}, true, {.id = 5, .stream = 1}));
  CHECK_FALSE(follows({.id = 5, .stream = 1}, false, {.id = 5, .stream = 1}));
}

TEST_CASE("each transfer lands and completes exactly when its holds and all pairs of the rule allow") {
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    FixedHolds steering;
    Testbed testbed;
    testbed.job().traffic.steering = &steering;
    const std::vector<Planned> all = post_at_random(testbed, steering, seed, [](const Dice& /*dice*/) {});
    testbed.loop.run_for(1s);
    for (const Planned& later : all) {
      INFO("seed " << seed << ", transfer " << raw(later.id));
      const Story& story = testbed.story(later.id);
      Duration lands = later.posted + later.early;
      Duration completes{};
      for (const Planned& earlier : std::span(all.data(), &later)) {
        if (relation(later.ordering(), earlier.ordering()) == Relation::free) continue;
        const Story& before = testbed.story(earlier.id);
        REQUIRE(before.landing_turn < story.landing_turn);
        REQUIRE(before.completion_turn < story.completion_turn);
        lands = std::max(lands, *before.landed);
        completes = std::max(completes, *before.completed);
      }
      REQUIRE(story.landed == lands);
      REQUIRE(story.completed == std::max(completes, lands + later.late));
    }
  }
}

TEST_CASE("the order of all pairs holds when one target is behind a narrow and slow link") {
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    FixedHolds steering;
    Testbed testbed;
    testbed.job().traffic.steering = &steering;
    FakeLink link(testbed, 2, 3);
    const std::vector<Planned> all = post_at_random(testbed, steering, seed, [&](const Dice& dice) {
      if (!link.unanswered.empty() && dice.about("answers").below(3) == 0) link.answer_oldest();
    });
    while (testbed.loop.step() || !link.unanswered.empty()) {
      if (!link.unanswered.empty()) link.answer_oldest();
    }
    const auto place_on_link = [&](TransferId id) {
      return std::find_if(link.steps.begin(), link.steps.end(),
                          [=](const auto& sent) { return sent.first == id; }) -
             link.steps.begin();
    };
    for (const Planned& later : all) {
      INFO("seed " << seed << ", transfer " << raw(later.id));
      const Story& story = testbed.story(later.id);
      REQUIRE(story.completed);
      for (const Planned& earlier : std::span(all.data(), &later)) {
        if (relation(later.ordering(), earlier.ordering()) == Relation::free) continue;
        REQUIRE(testbed.story(earlier.id).landing_turn < story.landing_turn);
        REQUIRE(testbed.story(earlier.id).completion_turn < story.completion_turn);
        if (later.descriptor.transaction.target == testbed.node(2) &&
            earlier.descriptor.transaction.target == testbed.node(2))
          REQUIRE(place_on_link(earlier.id) < place_on_link(later.id));
      }
    }
  }
}

}  // namespace test
