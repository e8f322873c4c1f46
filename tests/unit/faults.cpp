#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "nic_sim/faults/chaos.hpp"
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

Injector injector_for(const std::string& text) {
  Injector injector(Chip::aries, 1);
  injector.add(std::make_shared<Tally>(Tally{RuleId{1}, std::make_shared<Rule>(parse_rule(text))}), {});
  return injector;
}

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
  CHECK((rule.size.contains(4096) && !rule.size.contains(4095) && !rule.size.contains(1048577)));
  CHECK(
      (rule.from.contains(5) && !rule.from.contains(2) && rule.nth.contains(1000) && !rule.nth.contains(2)));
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
                                       {"kill at=a.c:x", "the line"},
                                       {"drop attempts=0", "at least 1"},
                                       {"", "it is empty"},
                                       {"error from=\x1b", "'^['"}}) {
    INFO(complaint_about(text));
    CHECK(complaint_about(text).find(expected) != std::string::npos);
  }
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
  CHECK(injector.arming(Pe{1}, 4, {}, {}).traffic == 0);
  const Arming arming = injector.arming(Pe{2}, 4, {}, {});
  CHECK(arming.traffic == (all_traffic & ~mask_of(Traffic::internal)));
  CHECK(arming.targets == std::vector{false, false, false, true});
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
  CHECK((first.size() > 70 && first.size() < 130));
  CHECK(failures("drop p=0.01 expect=1-", 0, true) == first);
  CHECK((failures("drop p=1%", 1, false) != first && failures("drop p=1%", 1, false).size() > 70));
  CHECK(failures("drop p=1% attempts=1", 1, false).empty());
  // Saved seeds depend on this.
  CHECK(first.front() == 4);
}

TEST_CASE("jitter spreads a delay upwards") {
  Injector injector = injector_for("delay 5ms jitter=1ms");
  std::set<Duration> delays;
  for (int number = 0; number < 1000; ++number) delays.insert(injector.decide({}).delay());
  CHECK((*delays.begin() >= 5ms && *delays.begin() < 5020us && *delays.rbegin() > 5980us &&
         *delays.rbegin() <= 6ms));
}

TEST_CASE("with more patience chaos makes the same holds, and only the long ones longer") {
  Name first;
  first.number = 1;
  int long_holds = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const auto milliseconds_held = [&](int patience) -> double {
      const auto hold = Chaos(seed, patience).disturb(first, {}, {});
      return hold ? hold->time / 1.0ms : 0;
    };
    const double usual = milliseconds_held(1);
    const bool is_long = usual >= 5;
    long_holds += is_long ? 1 : 0;
    CHECK(std::abs(milliseconds_held(3) - usual * (is_long ? 3 : 1)) < 0.001);
  }
  CHECK(long_holds > 30);
}

TEST_CASE("holds grow with the load for each core, up to six times") {
  CHECK(crowding_at(0) == 1);
  CHECK(crowding_at(1.4) == 1);
  CHECK(crowding_at(2.6) == 3);
  CHECK(crowding_at(500) == 6);
}
