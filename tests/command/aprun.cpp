#include "tests/command/expect.hpp"

using test::expect;

TEST_CASE("aprun takes Cray's flags, and reports as ALPS does") {
  const auto ran =
      expect("aprun -n4 -N2 -j0 -cc none -t1200 -d 2 -ss -m 500h --p-state=1 -T $examples/stencil");
  CHECK(ran.prints("on 4 PEs match the serial answer\nApplication "));
  CHECK(ran.prints(" resources: utime ~0s, stime ~"));
  CHECK(expect("aprun -n 2 sh -c 'exit 3'", 3, " exit codes: 3").says("initiated application termination"));
  expect("aprun sh -c 'kill -KILL $$'", 137, " exit signals: Killed");
  expect("aprun -t 1 sh -c 'while :; do :; done'", 152, "SIGXCPU");
  expect("aprun -x ./app", 125, "unknown option '-x'");
  expect("aprun -h | grep -i 'rchitecture type.*xt'");
}

TEST_CASE("MPMD commands have consecutive ranks, their own variables and their own nodes") {
  const auto ran = expect(R"(show='echo $ALPS_APP_PE $PMI_GNI_LOC_ADDR $ALPS_APP_DEPTH $ALL$OWN $PWD'
    aprun -q --wdir / -e ALL=a -L 20,30-33 -E 30 -n 3 -d 16 sh -c "$show" : -n 1 --mpmd-env OWN=b sh -c "$show" | sort)");
  CHECK(ran.out == "0 20:20 16 a /\n1 20:20 16 a /\n2 31:31 16 a /\n3 32:32 1 ab /\n");
  CHECK(expect("aprun -q -n 1 $examples/stencil : -n 2 $examples/stencil").prints("on 3 PEs"));
  expect("aprun -L 20 -n 2 -N 1 true", 125, "needs more than the 1 free nodes");
}

TEST_CASE("under aprun a PE that leaves without finalizing brings the others down") {
  expect("aprun -n 2 $programs/spinner leave", 1, "PE 1 exited without PMI_Finalize");
}
