// What --timing does to a real job. tests/unit/timing.cpp has the model's figures, and a benchmark how
// closely a host keeps to them.
#include <sstream>

#include "tests/command/expect.hpp"

using test::expect;

TEST_CASE("a PE's clocks run slow, and its sleeps and deadlines take real time") {
  std::istringstream lines(
      expect("gnisim run -n 1 --time-scale 50 $programs/clocks", 0, "takes 50us of real time").out);
  std::string kind;
  double milliseconds = 0;
  int clocks = 0;
  for (double ratio = 0; lines >> kind >> milliseconds && kind == "clock" && lines >> ratio; ++clocks) {
    CHECK(milliseconds > 0.39);
    CHECK(ratio > 49.5);
  }
  CHECK(clocks == 4);
  CHECK(kind == "wait");
  CHECK(milliseconds >= 20);
}

TEST_CASE("no transfer is faster than the model, which a scenario can change") {
  const auto get_from = [](const std::string& options) {
    return std::stod(expect("gnisim run -n 2 --time-scale 200 " + options +
                            " $BUILD/tools/calibration hops | cut -d' ' -f3")
                         .out);
  };
  CHECK(get_from("") >= 1.58);
  CHECK(get_from("--scenario <(printf 'version=1\\n[model]\\nresponse_latency=\"5us\"')") >= 5.79);
  CHECK(get_from("--fault 'delay 10us'") >= 11.58);
}

TEST_CASE("programs give the same results under timing, also through MPI") {
  expect(R"(gnisim run -n 4 $examples/stencil | head -1 >plain
    gnisim run -n 4 --time-scale 5 $examples/stencil | head -1 | cmp - plain
    gnisim cc $SOURCE/tests/programs/with_mpi.c -o app
    gnisim run -n 2 --timing ./app first
    gnisim run -n 2 --timing ./app second)");
}

TEST_CASE("the user hears when the host falls behind, or the clocks are not stretched") {
  expect("gnisim run -n 2 --time-scale 1 $programs/talker 20", 0, "the host fell behind the timing model");
  expect("GNISIM_OPTIONS=--timing $programs/talker 1", 0, "the program's clocks read real time");
  expect("gnisim run -n 5 --chip gemini --shape 1x1x2 true", 125, "give a larger --shape");
}

TEST_CASE("the manual has the model's table") {
  expect("gnisim model | while read -r row; do grep -qF -- \"$row\" $SOURCE/docs/timing.md; done");
}
