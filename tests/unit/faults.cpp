#include "nic_sim/faults/injector.hpp"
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
  return {Chip::aries, {std::make_shared<ArmedRule>(ArmedRule{parse_rule(text)})}};
}

}  // namespace

TEST_CASE("values read as people write them") {
  for (const char* text : {"delay 5us", "delay 5 us", "DELAY 5\u00b5s", "delay 0.005ms", "  delay\t5000ns "})
    CHECK(parse_rule(text).time == 5us);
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
  CHECK(injector.armed_traffic(Pe{1}) == 0);
  CHECK(injector.armed_traffic(Pe{2}) == (all_traffic & ~mask_of(Traffic::internal)));
  CHECK((injector.is_armed(Pe{2}, Pe{3}) && !injector.is_armed(Pe{2}, Pe{0})));
}
