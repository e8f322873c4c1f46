// What --timing does to a real job. tests/unit/timing.cpp has the model's figures, and a benchmark how they
// compare with the published ones. Computation is held against the CPU time that the program itself has read.
#include <cmath>
#include <map>
#include <sstream>

#include "tests/command/expect.hpp"

using test::expect;

namespace {

// In nanoseconds, on Aries within one router.
constexpr double get_time = 1583;

std::map<std::string, double> times_of(const std::string& command, const std::string& says = "") {
  const auto ran = expect(command, 0, says);
  if (says.empty()) CHECK(ran.err == says);
  std::map<std::string, double> times;
  std::istringstream lines(ran.out);
  for (std::string name; lines >> name;) lines >> times[name];
  return times;
}

double exact_time(const std::string& options, const std::string& mode) {
  return times_of("gnisim run --cpu-scale 0 " + options + " $programs/timed " + mode).at("taken");
}

}  // namespace

TEST_CASE("without computation the times are the model's, which a scenario and rules can change") {
  CHECK(exact_time("-n 2", "gets") == 1000 * get_time);
  CHECK(exact_time("-n 2 --scenario <(printf 'version=1\\n[model]\\nresponse_latency=\"5790ns\"')", "gets") ==
        1000 * (get_time + 5000));
  CHECK(exact_time("-n 2 --fault 'delay 10us'", "gets") == 1000 * (get_time + 10'000));
  // Up and down a tree of 3 levels.
  CHECK(exact_time("-n 8", "barrier") == 2 * 3 * 750);
  CHECK(exact_time("-n 8 -N 8", "barrier") < 100);
  CHECK(exact_time("-n 2", "sleeps") == 3600e9);
  CHECK(exact_time("-n 2", "work 5") == 2 * 750);
}

TEST_CASE("without computation a run is the same each time, on one core too, and replays") {
  expect(
      R"(run() { "$@" run -n 9 --cpu-scale 0 --stats --trace t.json $BUILD/tools/calibration funnel 2>&1; cat t.json; }
    run gnisim >first; run taskset -c $(first_core) gnisim | cmp - first
    gnisim run -n 4 --cpu-scale 0 --chaos --save s.toml $examples/spread tree 3 >first
    gnisim run --scenario s.toml $examples/spread tree 3 2>said | cmp - first; [ ! -s said ])");
  expect("gnisim run -n 2 --timing --save s.toml $programs/timed work 1; ! grep -q digest s.toml", 0,
         "only --cpu-scale 0 gives a replay");
}

TEST_CASE("a wait takes as long whether it blocks, polls or spins", "[unsanitized]") {
  CHECK(exact_time("-n 2", "polls") == exact_time("-n 2", "waits"));
  CHECK(times_of("gnisim run -n 2 --cpu-scale 0 $programs/timed tries").at("tries") < 10'000);
  const double by_clock = exact_time("-n 2", "watches-clock");
  CHECK(by_clock >= 100'000);
  CHECK(by_clock < 102'000);
  // Each of the 40 spins takes the host over 100 us to find.
  CHECK(times_of("gnisim run -n 2 --timing $programs/timed spins").at("taken") < 2e6);
}

TEST_CASE("computation counts by its CPU time and the scale, side by side on all PEs and beside a transfer") {
  const auto [options, mode, scale] = GENERATE(table<std::string, std::string, double>({
      {"-n 1 --timing", "work 50", 1},
      {"-n 6 --timing", "work 50", 1},
      {"-n 2 --cpu-scale 3", "work 50", 3},
      {"-n 2 --cpu-scale 0.01", "work 50", 0.01},
      {"-n 2 --timing --fault 'delay 40ms op=put'", "overlap 50", 1},
      {"-n 2 --timing", "works-then-spins 50", 1},
      // A thread loses the turn after 2 s.
      {"-n 2 --timing", "work 2200", 1},
  }));
  CAPTURE(options, mode);
  const auto times = times_of("gnisim run " + options + " $programs/timed " + mode);
  CHECK(times.at("taken") > 0.7 * scale * times.at("cpu"));
  CHECK(times.at("taken") < 1.3 * scale * times.at("cpu"));
}

TEST_CASE("computation counts up to a crash and towards a timeout, and is free if that is asked for") {
  expect(
      "gnisim run -n 2 --timing --stats $programs/timed crashes 50 2>&1 | grep -E 'critical path: (99|100)% "
      "computing'");
  expect("gnisim run -n 2 --timing --timeout 1s $programs/timed toils", 124, "run out of time");
  CHECK(times_of("gnisim run -n 2 --cpu-scale 0 $programs/timed work 2200", "the seed alone").at("taken") <
        1e6);
}

TEST_CASE("a spin that counts is no computation either, and the user hears of it") {
  CHECK(times_of("gnisim run -n 2 --timing $programs/timed counts", "from here on the times are rough")
            .at("taken") < 1e8);
}

TEST_CASE("the program's registrations take time by their size, and the heap's none") {
  const auto times = times_of("gnisim run -n 1 --cpu-scale 0 $programs/timed registers 100");
  CHECK(std::abs(times.at("register") / (100 << 20) - 0.34) < 0.001);
  CHECK(std::abs(times.at("deregister") / (100 << 20) - 0.5) < 0.001);
  expect(
      "gnisim run -n 2 --cpu-scale 0 --stats $programs/timed barrier 2>&1 | grep 'exited after [0-9.]* us'");
}

TEST_CASE("a static program reads the model's clock, and in a plain run the host's", "[unsanitized]") {
  const std::string build = "gnisim cc -static -O2 $SOURCE/tests/programs/timed.c -o app; ";
  CHECK(times_of(build + "gnisim run -n 2 --cpu-scale 0 ./app gets").at("taken") == 1000 * get_time);
  CHECK(times_of(build + "gnisim run -n 2 --cpu-scale 0 ./app sleeps").at("taken") == 3600e9);
  expect(build + "gnisim run -n 2 --timeout 1s ./app sleeps", 124);
}

TEST_CASE("the ranks of MPI share the clock, and leave its barrier together") {
  const std::string mpi = GENERATE("openmpi", "mpich");
  if (!test::has("command -v mpicc." + mpi, mpi.c_str())) return;
  const double taken =
      times_of("GNISIM_MPI=" + mpi + R"( gnisim cc -DWITH_MPI $SOURCE/tests/programs/timed.c -o app
    gnisim run -n 4 --cpu-scale 0 ./app meets)")
          .at("taken");
  CHECK(taken >= 10e6);
  CHECK(taken < 10.01e6);
  const auto times =
      times_of("GNISIM_MPI=" + mpi + R"( gnisim cc -DWITH_MPI $SOURCE/tests/programs/timed.c -o app
    gnisim run -n 2 --timing ./app sends 20)");
  CHECK(times.at("taken") > 0.7 * times.at("cpu"));
}

TEST_CASE("programs give the same results under timing, also through MPI") {
  expect(R"(gnisim run -n 4 $examples/stencil | head -1 >plain
    gnisim run -n 4 --timing --check $examples/stencil | head -1 | cmp - plain
    gnisim cc $SOURCE/tests/programs/with_mpi.c -o app
    gnisim run -n 2 --timing ./app first
    gnisim run -n 2 --timing ./app second)");
}

TEST_CASE("slow motion makes a run last, and changes no result") {
  const auto times =
      times_of(R"(start=$(date +%s%N); gnisim run -n 2 --cpu-scale 0 --time-scale 200 $programs/timed gets
    echo real $(($(date +%s%N) - start)))");
  CHECK(times.at("taken") == 1000 * get_time);
  CHECK(times.at("real") >= 200 * times.at("taken"));
}

TEST_CASE("explore under timing makes computation free, and saves a scenario that replays") {
  expect(R"(gnisim cc -g $SOURCE/docs/examples/gallery/barrier_for_sync.c -o app
    gnisim explore -n 2 --timing --seed 1 --save s.toml ./app 2>said || grep -q 'which replays the failure' said
    gnisim run --scenario s.toml ./app)",
         134, "Assertion");
}

TEST_CASE("a deadlock is found under timing, and what cannot be timed is refused or told") {
  expect("gnisim cc -g $SOURCE/docs/examples/gallery/crossed_locks.c -o app; gnisim run -n 2 --timing ./app",
         124, "deadlocked");
  expect("GNISIM_OPTIONS=--timing $programs/talker 1", 0,
         "the program's own clocks and sleeps are the host's");
  expect("gnisim run -n 2 --timing --real-time $programs/timed gets", 0, "--timing predicts nothing");
  expect(test::with_daemon(
             "", "gnisim run -n 2 --daemon default --timing --protection-domain a $programs/timed gets"),
         0, "--timing predicts nothing");
  CHECK(exact_time("-n 2 --protection-domain a", "gets") == 1000 * get_time);
  expect("gnisim run -n 1 --cpu-scale=-1 true", 125, "'-1'");
  expect("gnisim run -n 5 --chip gemini --shape 1x1x2 true", 125, "give a larger --shape");
}

TEST_CASE("the manual has the model's table") {
  expect("gnisim model | while read -r row; do grep -qF -- \"$row\" $SOURCE/docs/timing.md; done");
}
