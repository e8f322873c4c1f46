#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "nic_sim/faults/chaos.hpp"
#include "nic_sim/faults/disturbances.hpp"
#include "nic_sim/faults/injector.hpp"
#include "nic_sim/host/scheduling.hpp"
#include "tests/support/catch.hpp"

using namespace gnisim;
using namespace gnisim::faults;
using namespace std::chrono_literals;

namespace {

std::string complaint_about(const std::string& text) {
  try {
    check_rule(parse_rule(text), Chip::aries, 4);
  } catch (const BadInput& error) {
    return error.what();
  }
  return "";
}

const std::vector<NicAddress> two_nodes = {NicAddress{8}, NicAddress{8}, NicAddress{9}, NicAddress{9}};

Injector injector_for(const std::string& text) {
  Injector injector(Chip::aries, 1, two_nodes);
  injector.add(std::make_shared<Tally>(Tally{RuleId{1}, std::make_shared<Rule>(parse_rule(text))}), {});
  return injector;
}

// Makes valid rules in which each key is set about half of the time.
class RandomRules {
 public:
  explicit RandomRules(uint64_t seed) : random_(seed) {}

  Rule next() {
    const Rule::ActionInfo& info = Rule::actions.at(below(Rule::actions.size()));
    Rule rule{.action = info.action};
    if (info.value == Rule::Value::time) rule.time = time();
    if (info.value == Rule::Value::rate)
      rule.bytes_per_second = 1 + static_cast<double>(number()) / (flip() ? 1 : 8);
    choose_selection(rule);
    choose_own_keys(rule);
    return rule;
  }

 private:
  uint64_t below(uint64_t bound) { return random_() % bound; }
  bool flip() { return below(2) == 0; }
  // Short numbers matter as much as long ones, since commas before three digits may separate thousands.
  uint64_t number() { return below(uint64_t{1} << (flip() ? 10 : below(50))); }
  Duration time() { return flip() ? Duration(number()) : 1us * static_cast<int64_t>(below(10'000)); }

  NumberSet numbers() {
    std::vector<NumberSet::Span> spans(1 + below(3));
    for (auto& [first, last] : spans) {
      first = 1 + number();
      last = flip() ? first : (flip() ? first + number() : ~uint64_t{0});
    }
    return NumberSet(spans);
  }

  void choose_selection(Rule& rule) {
    constexpr std::array places = {"exchange", "halo.c:4-9", "a.c:1<app+0x11f3", "ns::step<int, 2>"};
    for (NumberSet* set : {&rule.from, &rule.to, &rule.from_node, &rule.to_node, &rule.size, &rule.nth}) {
      if (flip()) *set = numbers();
    }
    if (flip()) rule.place = Place(places.at(below(places.size())));
    if (flip()) rule.after = time();
    if (flip()) rule.lasts = time();
    if (flip()) rule.every = 1 + number();
    if (flip()) rule.probability = static_cast<double>(below(1000)) / 999;
    if (flip()) rule.expected_hits = flip() ? numbers() : NumberSet();
    rule.attempts = rule.default_attempts();
    if (rule.action == Rule::Action::refuse) return;
    if (flip()) rule.traffic = static_cast<TrafficMask>(1 + below(all_traffic));
    if (flip()) rule.unit = flip() ? Unit::fma : Unit::bte;
    if (flip()) rule.attempts = flip() ? unlimited : 1 + below(3);
  }

  void choose_own_keys(Rule& rule) {
    using enum Rule::Action;
    if (rule.action == delay && flip()) rule.jitter = time();
    if (rule.action == delay && flip()) rule.part = static_cast<Part>(below(part_names.size()));
    if (rule.action == corrupt && flip()) rule.bit = number();
    if (rule.action == error && flip()) rule.status = "AT_MDD_INV";
    if (rule.action == drop) rule.loses_response = flip();
    if (rule.action != crash && flip()) rule.node = numbers();
    if (rule.action == crash) (flip() ? rule.dying_pes : rule.dying_nodes) = numbers();
    if (rule.is_timed_crash())
      rule = {.action = crash, .jitter = time(), .dying_pes = numbers(), .traffic = 0};
    if (rule.action != refuse) return;
    rule.traffic = 0;
    rule.calls = parse_calls(flip() ? "GNI_Mem*,dmapp_put" : (flip() ? "*" : "dmapp_put"));
    if (flip()) rule.code = "NOT_DONE";
  }

  std::mt19937_64 random_;
};

}  // namespace

TEST_CASE("a small b after a capital is bits, and commas may separate thousands") {
  for (const char* text : {"8Mb/s", "8 Mb/s", "8Mbps", "8000kbps", "0.008Gb", "1MBps", "1mb/s", "1MB/s"})
    CHECK(parse_rate(text) == 1e6);
  CHECK(parse_rate("8Mib/s") == 1 << 20);
  for (const auto& [text, size] : {std::pair{"1,024", 1024},
                                   {"1,048,576", 1 << 20},
                                   {"8,4,096", 4096},
                                   {"64,128", 128},
                                   {"65B,536", 536}}) {
    INFO(text);
    CHECK(parse_sizes(text).highest() == static_cast<uint64_t>(size));
  }
  CHECK(parse_sizes("1,024-4,096").lowest() == 1024);
  CHECK(parse_rule("drop nth=1,000 every=10,000").nth.lowest() == 1000);
  CHECK(parse_rule("drop nth=100,200").nth.highest() == 200);
  for (const std::string doubtful : {"65,536", "1,500", "8-16,384"})
    CHECK(complaint_about("drop size=" + doubtful).find("one size or a list") != std::string::npos);
}

TEST_CASE("a cgroup's quota counts as cores, at any level and in either version") {
  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("gnisim-cgroup-" + std::to_string(getpid()));
  const auto cores_with = [&](std::initializer_list<std::pair<const char*, const char*>> files) {
    for (const auto& [path, text] : files) {
      create_directories((root / path).parent_path());
      std::ofstream(root / path) << text;
    }
    const int cores = usable_cores(root);
    remove_all(root);
    return cores;
  };
  const int all = cores_with({});
  CHECK(cores_with({{"proc/self/cgroup", "0::/a/b\n"}, {"sys/fs/cgroup/a/b/cpu.max", "max 100000\n"}}) ==
        all);
  CHECK(cores_with({{"proc/self/cgroup", "0::/a/b\n"}, {"sys/fs/cgroup/a/cpu.max", "50000 100000\n"}}) == 1);
  CHECK(cores_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "100000 100000\n"}}) == 1);
  for (const char* quota : {"100000\n", "-1\n"}) {
    CHECK(cores_with({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/x\n"},
                      {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota},
                      {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}) == (quota[0] == '-' ? all : 1));
  }
}

TEST_CASE("values read as people write them") {
  for (const char* text : {"delay 5us", "delay 5 us", "DELAY 5\u00b5s", "delay 0.005ms", "  delay\t5000ns "})
    CHECK(parse_rule(text).time == 5us);
  for (const char* text :
       {"bandwidth 10MB/s", "bandwidth 10 mb", "bandwidth 80Mbit/s", "bandwidth\u00a00.01GB/s"})
    CHECK(parse_rule(text).bytes_per_second == 1e7);
  CHECK(parse_rule("drop p = 25 % from=0, 2").probability == 0.25);
  const Rule rule = parse_rule("error op=PUT,get size=4k-1MiB from=1,4-6 nth=3-");
  CHECK(rule.traffic == (mask_of(Traffic::put) | mask_of(Traffic::get)));
  CHECK(format_sizes(rule.size) == "4096-1048576");
  CHECK(rule.from.contains(5));
  CHECK_FALSE(rule.from.contains(2));
  CHECK(rule.nth.contains(1000));
  CHECK_FALSE(rule.nth.contains(2));
}

TEST_CASE("a wrong rule is refused with its cause and cure") {
  for (const auto& [text, expected] : {std::pair{"dealy 5ms", "did you mean 'delay'?"},
                                       {"delay", "delay needs a time"},
                                       {"delay 5", "with a unit"},
                                       {"delay -5ms", "with a unit"},
                                       {"delay 1e30s", "with a unit"},
                                       {"error form=1", "did you mean 'from'?"},
                                       {"error op=putt", "did you mean 'put'?"},
                                       {"error nth=0", "counted from 1"},
                                       {"error from=3-1", "runs backwards"},
                                       {"error to=4", "only PEs 0 to 3"},
                                       {"error from=1 from=2", "given twice"},
                                       {"error 5", "takes no value"},
                                       {"error status=MDD_INV", "did you mean 'AT_MDD_INV'?"},
                                       {"drop p=2", "above 1"},
                                       {"drop jitter=1ms", "only the action delay"},
                                       {"bandwidth fast", "is not a rate"},
                                       {"bandwidth 0", "use stall"},
                                       {"refuse", "needs a function"},
                                       {"refuse call=GNI_MemRegistre", "did you mean 'GNI_MemRegister'?"},
                                       {"refuse call=dmapp_put code=NO_SPAC", "did you mean 'NO_SPACE'?"},
                                       {"refuse call=dmapp_put code=SUCCESS", "cannot give SUCCESS"},
                                       {"refuse call=dmapp_put op=put", "does not take it"},
                                       {"pause 1ms on=wake to=1", "does not take it"},
                                       {"kill at=a.c:x", "the line"},
                                       {"drop attempts=0", "at least 1"},
                                       {"", "it is empty"},
                                       {"error from=\x1b", "'^['"}}) {
    INFO(complaint_about(text));
    CHECK(complaint_about(text).find(expected) != std::string::npos);
  }
}

TEST_CASE("a rule that is written reads back as the same rule") {
  RandomRules rules(1);
  for (int round = 0; round < 300; ++round) {
    Rule rule = rules.next();
    rule.text = format_rule(rule);
    INFO(rule.text);
    const Rule read = parse_rule(rule.text);
    REQUIRE(format_rule(read) == rule.text);
    REQUIRE(read == rule);
  }
}

TEST_CASE("a disturbance becomes a rule that keeps the effect, and selects just its operations") {
  const Site site({{"main", "/src/halo.c", 42, "/home/app"}});
  const auto put = [&](uint64_t number) { return Name{Pe{0}, Pe{1}, Traffic::put, &site, 0, 0, number}; };
  const auto pinned = [](const Name& name, const Rule& effect) {
    Disturbances one;
    one.add(name, {}, effect);
    return one.rules().at(0);
  };
  const std::string keys = " from=0 to=1 op=put at=halo.c:42";
  const Rule hold = effect_of({{}, 1'234'567ns, Part::tail});
  CHECK(pinned(put(3), hold) == "delay 1.235ms holds=tail" + keys + " nth=3");
  CHECK(pinned(put(3), effect_of(parse_rule("drop lost=response p=1% size=8 for=1s expect=1"), {}, 2)) ==
        "drop lost=response" + keys + " attempts=2 nth=3");
  CHECK(pinned(put(3), effect_of(parse_rule("partition every=2"), {}, 1)) ==
        "partition" + keys + " attempts=1 nth=3");
  CHECK(pinned(put(3), effect_of(parse_rule("corrupt"), {.flipped_bit = 9}, 1)) ==
        "corrupt bit=9" + keys + " nth=3");
  const Name call{.from = Pe{2}, .to = no_pe, .number = 1};
  CHECK(pinned(call, effect_of(parse_rule("refuse call=dmapp_put p=1"), {}, 1)) ==
        "refuse call=dmapp_put from=2 nth=1");
  CHECK(pinned(call, parse_rule("pause 1ms on=wake")) == "pause 1ms on=wake from=2 nth=1");

  Disturbances many;
  for (const uint64_t number : {1, 2, 3, 5, 7}) many.add(put(number), {}, hold);
  many.add(put(7), {}, parse_rule("error"));
  CHECK(many.rules() ==
        std::vector{"delay 1.235ms holds=tail" + keys + " nth=1-3,5", "error" + keys + " nth=7"});
}

TEST_CASE("a rule with p= hits the operations that it has hit in 0.1.0 for that seed") {
  Injector injector(Chip::aries, 7, two_nodes);
  injector.add(std::make_shared<Tally>(
                   Tally{RuleId{1}, std::make_shared<Rule>(parse_rule("error p=20% op=put from=0"))}),
               {});
  std::vector<int> hits;
  for (int number = 1; number <= 40; ++number) {
    if (injector.decide({}).error) hits.push_back(number);
  }
  CHECK(hits == std::vector{25, 28, 30, 32});
}

TEST_CASE("nth counts each initiator's matching operations, however many posts they take") {
  Injector injector = injector_for("error op=put to=1 nth=2");
  const auto fails = [&](uint32_t from, uint32_t to, Traffic traffic, uint64_t operation) {
    return injector.decide({Pe{from}, Pe{to}, traffic, Unit::fma, 8, operation}).error.has_value();
  };
  CHECK_FALSE(fails(0, 1, Traffic::put, 10));
  CHECK_FALSE(fails(0, 1, Traffic::put, 10));
  CHECK_FALSE(fails(2, 1, Traffic::put, 0));
  CHECK_FALSE(fails(0, 2, Traffic::put, 11));
  CHECK_FALSE(fails(0, 1, Traffic::get, 12));
  CHECK(fails(0, 1, Traffic::put, 13));
  CHECK(fails(0, 1, Traffic::put, 13));
  CHECK(fails(2, 1, Traffic::put, 0));
  CHECK_FALSE(fails(0, 1, Traffic::put, 14));
}

TEST_CASE("a rule arms only its own traffic, and never the libraries' unasked") {
  const Injector injector = injector_for("delay 1ms from=2 to=3");
  CHECK(injector.coverage(Pe{1}, {}).all.traffic == 0);
  const Coverage coverage = injector.coverage(Pe{2}, {});
  CHECK(coverage.all.traffic == (all_traffic & ~mask_of(Traffic::internal)));
  CHECK(coverage.all.targets == std::vector{false, false, false, true});
}

TEST_CASE("rules select by node, which small numbers count from the job's first") {
  // Each row is what the rule makes of traffic from PE 0 to 1, from 0 to 2, from 2 to 0, and from 2 to 3.
  for (const auto& [keys, wanted] : {std::pair{"node=9", "0111"},
                                     {"node=1", "0111"},
                                     {"from-node=8", "1100"},
                                     {"to-node=0", "1010"},
                                     {"from-node=1- to-node=9", "0001"},
                                     {"node=5", "0000"}}) {
    Injector injector = injector_for(std::string("error ") + keys);
    std::string hits;
    std::string armed;
    for (const auto& [from, to] : {std::pair{0U, 1U}, {0U, 2U}, {2U, 0U}, {2U, 3U}}) {
      hits += injector.decide({Pe{from}, Pe{to}}).error ? '1' : '0';
      armed += injector.coverage(Pe{from}, {}).all.targets[to] ? '1' : '0';
    }
    INFO(keys);
    CHECK(hits == wanted);
    CHECK(armed == wanted);
  }
}

TEST_CASE("a crash comes once, at its time or at an operation of any PE") {
  Injector timed = injector_for("crash node=1 after=1s jitter=1s");
  CHECK(timed.coverage(Pe{0}, {}).all.traffic == 0);
  CHECK(timed.take_due_crashes(1s).empty());
  CHECK(timed.take_due_crashes(2s).size() == 1);
  CHECK_FALSE(timed.next_crash());
  CHECK(timed.victims_of(parse_rule("crash node=1")) == std::vector{Pe{2}, Pe{3}});
  Injector picked = injector_for("crash pe=3 nth=2");
  std::string crashes;
  for (const uint32_t from : {0, 1, 1, 0})
    crashes += std::to_string(picked.decide({Pe{from}}).crashes.size());
  CHECK(crashes == "0010");
  for (const char* wrong : {"crash", "crash pe=1 node=1", "crash pe=4", "crash pe=1 for=1s",
                            "crash pe=1 nth=1 jitter=1s", "drop pe=1"})
    CHECK(complaint_about(wrong).starts_with("rule"));
}

TEST_CASE("refuse takes lists and patterns, and each call gives a code of its own interface") {
  Injector injector = injector_for("refuse call=gni_smsgsend*, dmapp_put");
  for (const auto& [call, is_refused] :
       {std::pair{"GNI_SmsgSendWTag", true}, {"dmapp_put", true}, {"dmapp_put_nb", false}})
    CHECK((injector.refusal(call, {}) != nullptr) == is_refused);
  CHECK(parse_rule("refuse call=*").calls.size() > 150);
  CHECK(code_of("GNI_PostFma", "NOT_DONE") == 1);
  CHECK(code_of("dmapp_put", "NOT_DONE") == 7);
  CHECK(complaint_about("refuse call=* code=NO_SPACE").find("uGNI code") != std::string::npos);
  CHECK(complaint_about("refuse call=MPI_*").find("no function") != std::string::npos);
}

TEST_CASE("p= picks its share, anew for each try, whatever other PEs do") {
  const auto failures = [](const std::string& rule, uint32_t attempt, bool with_other_pe) {
    Injector injector = injector_for(rule);
    std::vector<int> failed;
    for (int number = 0; number < 10'000; ++number) {
      if (with_other_pe && number % 3 == 0) injector.decide({.from = Pe{1}});
      if (injector.decide({.attempt = attempt}).error) failed.push_back(number);
    }
    return failed;
  };
  const std::vector<int> first = failures("drop p=1%", 0, false);
  CHECK(first.size() > 70);
  CHECK(first.size() < 130);
  CHECK(failures("drop p=0.01 expect=1-", 0, true) == first);
  const std::vector<int> second = failures("drop p=1%", 1, false);
  CHECK(second != first);
  CHECK(second.size() > 70);
  CHECK(failures("drop p=1% attempts=1", 1, false).empty());
  // The draws must never change, because users' saved seeds depend on them.
  CHECK(first.front() == 4);
}

TEST_CASE("jitter spreads a delay upwards") {
  Injector injector = injector_for("delay 5ms jitter=1ms");
  std::set<Duration> delays;
  for (int number = 0; number < 1000; ++number) delays.insert(injector.decide({}).delay());
  CHECK(*delays.begin() >= 5ms);
  CHECK(*delays.begin() < 5020us);
  CHECK(*delays.rbegin() > 5980us);
  CHECK(*delays.rbegin() <= 6ms);
}

TEST_CASE("seeds that follow each other try each strategy, and one of them reaches a late iteration") {
  std::set<Chaos::Strategy> strategies;
  int late_holds = 0;
  for (uint64_t seed = 40; seed < 60; ++seed) {
    Chaos chaos(seed, 4, true);
    strategies.insert(chaos.strategy());
    late_holds += chaos.disturb({.number = 5000}, {}, {}) ? 1 : 0;
  }
  CHECK(strategies.size() == 4);
  CHECK(late_holds >= 1);
  CHECK(late_holds <= 5);
}

TEST_CASE("each PE is the slow one for some seed, and may then outlast another's sleep") {
  std::set<uint32_t> outlasting;
  for (uint64_t seed = 0; seed < 32; ++seed) {
    for (uint32_t pe = 0; pe < 4; ++pe) {
      if (Chaos(seed, 4, true).pause({.from = Pe{pe}, .number = 1}, {}, 1s) > 1s) outlasting.insert(pe);
    }
  }
  CHECK(outlasting.size() == 4);
}
