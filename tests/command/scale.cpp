// Large jobs, and the limits on size. tools/benchmark has their times.
#include "tests/command/expect.hpp"

using test::expect;

TEST_CASE("an ordinary user's PEs outnumber the files that each may open, and stay small", "[unsanitized]") {
  const auto ran = expect(R"(DESTDIR=$PWD meson install -C $BUILD --no-rebuild --quiet
    bin=$(dirname $(find $PWD -name aprun)); cp $BUILD/tools/all_to_all .; chmod -R a+rX ..
    mkdir -m 700 own; export GNISIM_RUNTIME_DIR=$PWD/own
    if [ $(id -u) = 0 ]; then chown nobody own; as='setpriv --reuid=nobody --regid=nogroup --clear-groups'; fi
    unset MALLOC_PERTURB_; ulimit -Sn 32; $as $bin/gnisim run -n 200 ./all_to_all | cut -d' ' -f3)");
  CHECK(std::stoul(ran.out) < 1950);
}

TEST_CASE("a large job reduces over all its PEs within few descriptors, in real and in simulated time",
          "[unsanitized]") {
  expect(R"(ulimit -n 700
    for options in '' --deterministic --timing; do gnisim run -n 150 $options $examples/spread tree 2 | grep 'changed a cell by 11.111'; done)");
  expect("ulimit -n 100; gnisim run -n 26 $examples/spread tree 2 || exit 1", 1, "ulimit");
}

TEST_CASE("a rule that names one PE leaves the others without need of the daemon") {
  for (const std::string key : {"from=0", "to=1"}) {
    expect("gnisim run -n 2 --fault 'delay 1us " + key + R"(' $programs/unruly on-cue & job=$!
      until_started 2; daemon=$(pids_of 2 | head -1)
      kill -STOP $daemon; until_true "grep -q ') T' /proc/$daemon/stat"; touch go
      until_true '[ -e put1 ]'; [ ! -e put0 ]; kill -CONT $daemon; wait $job; [ -e put0 ])");
  }
}

TEST_CASE("too many PEs, or too large a heap, are refused at once and by name") {
  expect("gnisim run -n 4097 true", 125, "from 1 to 4096");
  expect("aprun -n 4000 true : -n 97 true", 125, "at most 4096 PEs");
  expect("PMI_RANK=0 PMI_SIZE=4097 $examples/stencil", 1, "a job has 1 to 4096 PEs, not 4097");
  expect("XT_SYMMETRIC_HEAP_SIZE=9T gnisim run -n 1 $examples/stencil", 1,
         "XT_SYMMETRIC_HEAP_SIZE is '9T', not a size such as 300M or 2G, up to 8T");
}
