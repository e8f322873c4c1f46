// Which transfers rules hit, and for which the daemon arms a process.
#include <string>
#include <vector>

#include "tests/daemon/testbed.hpp"

namespace test {
namespace {

// As the poster decides it, at a time that the daemon need not have reached.
bool is_for_daemon(const Testbed& testbed, uint32_t from, uint32_t to, Traffic traffic, Duration time) {
  const ProcessPage& page = testbed.process(from).page();
  const Armed& armed = time.count() >= page.next_opening_ns ? page.armed : page.open;
  return (armed.traffic & mask_of(traffic)) != 0 && armed.has_target(testbed.node(to));
}

}  // namespace

TEST_CASE("rules pick their operations by count and by time") {
  // One put is posted each millisecond. An x is one that fails.
  const auto [rule, expected] = GENERATE(table<const char*, const char*>({
      {"error", "xxxxxx"},
      {"error nth=2,5-", ".x..xx"},
      {"error every=3", "..x..x"},
      {"drop after=2ms", "..xxxx"},
      {"drop after=1ms for=3ms", ".xxx.."},
      {"partition after=2ms nth=2", "...x.."},
      {"error from=1", "......"},
      {"error op=get", "......"},
      {"error engine=bte", "......"},
      {"error size=9-", "......"},
  }));
  CAPTURE(rule);
  Testbed testbed({rule});
  std::string seen;
  for (uint64_t word = 0; word < 6; ++word, testbed.loop.run_for(1ms)) {
    testbed.words(0)[0] = 1;
    const bool has_failed =
        !testbed.story(testbed.post(testbed.put(1, Unit::fma, Order::none, 8 * word))).failure.empty();
    CHECK(testbed.words(1)[word] == (has_failed ? 0 : 1));
    seen += has_failed ? 'x' : '.';
  }
  CHECK(seen == expected);
}

TEST_CASE("each action has its effect on a put") {
  struct Row {
    const char* rule;
    uint64_t word;
    bool fails;
    size_t remote_events;
  };
  const auto row = GENERATE(Row{"error", 0, true, 0}, Row{"drop", 0, true, 0},
                            Row{"drop lost=response", 4, true, 1}, Row{"corrupt bit=0", 5, false, 1},
                            Row{"overrun", 4, false, 0}, Row{"refuse call=GNI_PostFma", 4, false, 1});
  CAPTURE(row.rule);
  Testbed testbed({row.rule});
  Descriptor put = testbed.put(1);
  put.transaction.flags = Transaction::remote_event;
  testbed.words(0)[0] = 4;
  CHECK(testbed.story(testbed.post(put)).failure.empty() == !row.fails);
  CHECK(testbed.words(1)[0] == row.word);
  CHECK(testbed.take_entries(1) == row.remote_events);
}

TEST_CASE("nothing lands of a process from the post at which a rule kills it") {
  Testbed testbed({"kill nth=2"});
  testbed.words(0)[0] = 1;
  for (const uint64_t offset : {0, 8, 16}) testbed.post(testbed.put(1, Unit::fma, Order::none, offset));
  CHECK(std::vector(testbed.words(1), testbed.words(1) + 3) == std::vector<uint64_t>{1, 0, 0});
  CHECK(testbed.notices() == std::vector<std::string>{"PE 0 is killed by the rule 'kill nth=2'"});
  CHECK(testbed.job().scheduler.in_flight(Pe{0}) == 0);
}

TEST_CASE("only traffic that a rule can hit leaves the poster") {
  struct Row {
    const char* rule;
    uint32_t from;
    uint32_t to;
    Traffic traffic;
    Duration time;
    bool expected;
  };
  const auto row = GENERATE(Row{"error from=0 to=1 op=put", 0, 1, Traffic::put, 0s, true},
                            Row{"error from=0 to=1 op=put", 2, 1, Traffic::put, 0s, false},
                            Row{"error from=0 to=1 op=put", 0, 2, Traffic::put, 0s, false},
                            Row{"error from=0 to=1 op=put", 0, 1, Traffic::get, 0s, false},
                            Row{"error", 0, 1, Traffic::internal, 0s, false},
                            Row{"error after=2s for=1s", 0, 1, Traffic::put, 1999ms, false},
                            Row{"error after=2s for=1s", 0, 1, Traffic::put, 2s, true},
                            Row{"error after=2s for=1s", 0, 1, Traffic::put, 3001ms, false});
  CAPTURE(row.rule, row.from, row.to, row.time.count());
  Testbed testbed({row.rule});
  testbed.loop.run_for(row.time);
  CHECK(is_for_daemon(testbed, row.from, row.to, row.traffic, row.time) == row.expected);
}

TEST_CASE("a window opens on time however late the daemon is, and a post counts at its own time") {
  Testbed testbed({"error after=2s for=1s"});
  CHECK(is_for_daemon(testbed, 0, 1, Traffic::put, 2s));
  Descriptor put = testbed.put(1);
  put.posted_ns = Duration(2500ms).count();
  testbed.loop.run_for(10s);
  CHECK_FALSE(testbed.story(testbed.post(put)).failure.empty());
}

TEST_CASE("a process is disarmed when its rule is spent or removed") {
  Testbed testbed({"error nth=1 from=0-1"});
  const RuleId other = testbed.add_rule("error from=2");
  testbed.post(testbed.put(1));
  CHECK_FALSE(is_for_daemon(testbed, 0, 1, Traffic::put, {}));
  CHECK(is_for_daemon(testbed, 1, 0, Traffic::put, {}));
  CHECK(is_for_daemon(testbed, 2, 0, Traffic::put, {}));
  testbed.remove_rule(other);
  CHECK_FALSE(is_for_daemon(testbed, 2, 0, Traffic::put, {}));
}

TEST_CASE("the verdict tells of expectations that were not met, and of rules that hit nothing") {
  Testbed testbed({"delay 0 expect=2", "error to=2"});
  testbed.post(testbed.put(1));
  const protocol::Judgement judgement = testbed.machine.launch(testbed.job().identity().launch).judge();
  CHECK(judgement.lines == std::vector<std::string>{"the rule 'delay 0 expect=2' expected 2 hits and had 1",
                                                    "warning: the rule 'error to=2' matched nothing"});
  CHECK(judgement.status == 67);
}

}  // namespace test
