// Where transfers stop, for how long, and what lets them go on.
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/daemon/testbed.hpp"

namespace test {
namespace {

Descriptor with_flags(Descriptor descriptor, uint8_t flags) {
  descriptor.transaction.flags |= flags;
  descriptor.transaction.first = 1 << 20;
  return descriptor;
}

}  // namespace

TEST_CASE("a transfer stops at the gates that its rules and its size call for") {
  struct Row {
    std::vector<std::string> rules;
    uint64_t bytes;
    const char* stops;
    Duration landed;
    Duration completed;
  };
  const auto row = GENERATE(
      Row{{}, 8, "", 0ms, 0ms}, Row{{"delay 0"}, 8, "", 0ms, 0ms},
      Row{{"delay 5ms"}, 8, "posted/rule", 5ms, 5ms},
      Row{{"delay 5ms", "delay 2ms"}, 8, "posted/rule", 7ms, 7ms}, Row{{"delay 5ms to=2"}, 8, "", 0ms, 0ms},
      Row{{"stall 3ms"}, 8, "posted/rule", 3ms, 3ms}, Row{{"bandwidth 1MB/s"}, 4000, "posted/rule", 4ms, 4ms},
      Row{{"delay 5ms holds=completion"}, 8, "landed/rule", 0ms, 5ms},
      Row{{"delay 5ms holds=event"}, 8, "landing/turn landing/rule", 0ms, 5ms},
      Row{{"delay 5ms holds=tail"}, 256, "landing/turn landing/rule", 5ms, 5ms},
      Row{{"delay 1ms", "delay 5ms holds=completion"}, 8, "posted/rule landed/rule", 1ms, 6ms},
      Row{{}, 9 << 20, "landing/turn", 0ms, 0ms});
  INFO(fmt::format("{} bytes under {} rules, expecting '{}'", row.bytes, row.rules.size(), row.stops));
  Testbed testbed(row.rules);
  testbed.words(0)[row.bytes / 8 - 1] = 42;
  const TransferId id = testbed.post(
      with_flags(testbed.put(1, Unit::bte, Order::none, 0, row.bytes), Transaction::remote_event));
  CHECK(testbed.job().scheduler.in_flight(Pe{0}) == (*row.stops != '\0' ? 1 : 0));
  testbed.loop.run_for(1s);
  CHECK(testbed.story(id).stops == row.stops);
  CHECK(testbed.story(id).landed == row.landed);
  CHECK(testbed.story(id).completed == row.completed);
  CHECK(testbed.words(1)[row.bytes / 8 - 1] == 42);
  CHECK(testbed.take_entries(0) == 1);
  CHECK(testbed.take_entries(1) == 1);
  CHECK(testbed.job().scheduler.in_flight(Pe{0}) == 0);
}

TEST_CASE("removing a rule opens its gates, and those of all that follow") {
  const std::string part =
      GENERATE("all", "source", "remote", "head", "middle", "tail", "event", "completion");
  const bool is_fenced = GENERATE(false, true);
  const bool clears = GENERATE(false, true);
  CAPTURE(part, is_fenced, clears);
  Testbed testbed;
  const RuleId rule = testbed.add_rule("delay 1h nth=1 holds=" + part);
  const Order order = is_fenced ? Order::none : Order::strict;
  const TransferId held =
      testbed.post(with_flags(testbed.put(1, Unit::bte, order, 0, 256), Transaction::remote_event));
  const TransferId behind =
      testbed.post(with_flags(testbed.put(1, Unit::bte, order, 512), is_fenced ? Transaction::fence : 0));
  testbed.loop.run_for(1s);
  CHECK_FALSE(testbed.story(behind).completed);
  CHECK(testbed.story(behind).stops.ends_with("predecessor"));
  clears ? testbed.machine.rules().clear({}) : testbed.remove_rule(rule);
  testbed.loop.run_for(1ms);
  CHECK(testbed.story(held).completed == 1s);
  CHECK(testbed.story(behind).completed == 1s);
  CHECK(testbed.story(held).completion_turn < testbed.story(behind).completion_turn);
}

TEST_CASE("removing one of two rules leaves the other's hold") {
  Testbed testbed({"delay 30ms"});
  const RuleId rule = testbed.add_rule("delay 1h");
  const TransferId id = testbed.post(testbed.put(1));
  testbed.loop.run_for(10ms);
  testbed.remove_rule(rule);
  testbed.loop.run_for(1s);
  CHECK(testbed.story(id).completed == 30ms);
}

TEST_CASE("a put between two others does not break their order") {
  Testbed testbed({"delay 300ms nth=1", "delay 50ms size=16"});
  testbed.words(0)[0] = 1;
  testbed.post(testbed.put(1, Unit::fma, Order::per_address));
  testbed.post(testbed.put(1, Unit::fma, Order::strict, 32, 16));
  testbed.words(0)[0] = 2;
  const TransferId last = testbed.post(testbed.put(1, Unit::fma, Order::strict));
  testbed.loop.run_for(1s);
  CHECK(testbed.story(last).landed == 300ms);
  CHECK(testbed.words(1)[0] == 2);
}

TEST_CASE("a local event goes ahead of a held put, whose source is then the daemon's") {
  Testbed testbed({"delay 5ms holds=remote"});
  Descriptor put = testbed.put(1, Unit::bte);
  put.traits = Descriptor::local_event;
  testbed.words(0)[0] = 1;
  testbed.post(put);
  CHECK(testbed.take_entries(0) == 1);
  testbed.words(0)[0] = 2;
  testbed.loop.run_for(1s);
  CHECK(testbed.words(1)[0] == 1);
  CHECK(testbed.take_entries(0) == 0);
}

TEST_CASE("under --timing a put lands before it completes, and a get lands with its response") {
  Testbed testbed({}, {.timing = true});
  const TransferId put = testbed.post(testbed.put(1));
  testbed.loop.run_for(1ms);
  CHECK(testbed.story(put).stops == "travelling/network landed/network");
  CHECK(*testbed.story(put).landed > 750ns);
  CHECK(*testbed.story(put).completed >= *testbed.story(put).landed + 790ns);
  Descriptor get = testbed.put(1);
  get.transaction.action = Action::get;
  const TransferId id = testbed.post(get);
  testbed.loop.run_for(1ms);
  CHECK(testbed.story(id).landed == testbed.story(id).completed);
  CHECK(*testbed.story(id).completed > 1ms + 1540ns);
}

TEST_CASE("a link takes no more than its window, and ordered steps need not wait for replies") {
  Testbed testbed;
  FakeLink link(testbed, 1, 2);
  std::vector<TransferId> ids(3);
  for (TransferId& id : ids) id = testbed.post(testbed.put(1, Unit::fma, Order::strict));
  CHECK(testbed.story(ids[1]).stops == "sent/reply");
  CHECK(testbed.story(ids[2]).stops == "landing/link");
  link.answer_oldest();
  CHECK(testbed.story(ids[0]).completed);
  REQUIRE(link.steps.size() == 3);
  CHECK(link.steps[2].first == ids[2]);
}

TEST_CASE("what follows a fence waits for the replies of what came before it") {
  Testbed testbed;
  FakeLink link(testbed, 1, 8);
  testbed.post(testbed.put(1, Unit::bte));
  const TransferId fence = testbed.post(with_flags(testbed.put(2, Unit::bte), Transaction::fence));
  testbed.loop.run_for(1ms);
  CHECK(testbed.story(fence).stops == "arrived/predecessor");
  link.answer_oldest();
  testbed.loop.run_for(1ms);
  CHECK(testbed.story(fence).landed == 1ms);
}

TEST_CASE("over a link, a flag or an event is sent only when all data before it has landed") {
  const uint8_t signal = GENERATE(Transaction::sync_flag, Transaction::remote_event);
  const bool fails = GENERATE(false, true);
  CAPTURE(signal, fails);
  Testbed testbed;
  FakeLink link(testbed, 1, 8);
  const TransferId id = testbed.post(with_flags(testbed.put(1, Unit::fma, Order::none, 0, 3072), signal));
  CHECK(link.steps.size() == 2);
  link.answer_oldest(fails ? engine::Outcome::failure(Cause::no_page, Phase::target_request)
                           : engine::Outcome{});
  while (!link.unanswered.empty()) link.answer_oldest();
  CHECK(std::count_if(link.steps.begin(), link.steps.end(), [=](const auto& sent) {
          return (sent.second.flags & signal) != 0;
        }) == (fails ? 0 : 1));
  CHECK(testbed.story(id).completed);
  CHECK(testbed.story(id).failure.empty() == !fails);
}

TEST_CASE("what a process has posted lands after it has gone, and only then has its PE ended") {
  Testbed testbed({"delay 5ms"});
  testbed.words(0)[0] = 7;
  testbed.post(testbed.put(1));
  testbed.detach(0);
  testbed.job().roster.note_exit(Pe{0});
  CHECK_FALSE(testbed.job().roster.member(Pe{0}).has_ended);
  testbed.loop.run_for(5ms);
  CHECK(testbed.words(1)[0] == 7);
  CHECK(testbed.job().roster.member(Pe{0}).has_ended);
}

TEST_CASE("when a job ends, whatever is held fails at once") {
  const auto options =
      GENERATE(protocol::JobOptions{.rules = {{"delay 1h"}}}, protocol::JobOptions{.timing = true});
  Testbed testbed({}, options);
  Descriptor put = testbed.put(1, Unit::bte);
  testbed.words(0)[0] = 7;
  const TransferId id = testbed.post(put);
  testbed.machine.close_launch(testbed.job().identity().launch);
  testbed.loop.run_for({});
  CHECK(testbed.story(id).completed == 0ms);
  CHECK_FALSE(testbed.story(id).failure.empty());
  CHECK(testbed.words(1)[0] == 0);
}

}  // namespace test
