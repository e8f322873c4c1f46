// What gnisim tells of a job that does not get on.
#include "tests/command/expect.hpp"

using test::expect;
using test::expect_timeout;

namespace {

std::string line_marked(const std::string& mark) {
  const std::string number =
      test::shell("grep -n '// " + mark + "$' $SOURCE/tests/programs/stuck.cpp | cut -d: -f1").out;
  return "(stuck.cpp:" + number.substr(0, number.size() - 1) + ')';
}

void expect_hang(const std::string& command, const std::vector<std::string>& said) {
  const auto ran = expect(command, 124);
  for (const std::string& text : said) {
    INFO(text << "\n--- is not in\n" << ran.err);
    CHECK(ran.says(text));
  }
}

}  // namespace

TEST_CASE("a timeout tells who waits in which call, at which line and for whom, with like PEs together") {
  const std::string run = "gnisim run -n 4 $timeout $programs/stuck ";
  const std::string spin = "at solver::spin_on_flag " + line_marked("spin");
  expect_timeout(run + "spin", {"PEs 0,2-3: waiting for the barrier, which lacks PE 1\ngnisim:     in "
                                "PMI_Barrier\ngnisim:     at main " +
                                    line_marked("barrier"),
                                "PE 1:\ngnisim:     " + spin});
  expect_timeout(run + "thread", {"PE 1, another thread:\ngnisim:     " + spin});
  expect_timeout(run + "early",
                 {"no call of uGNI, DMAPP or PMI yet:\ngnisim: PEs 0-3:\ngnisim:     " + spin});
  expect_timeout(run + "lock", {"with AMOs at the word 'solver::guard', ", " on PE 0, which holds 1"});
  expect_timeout(
      "gnisim run -n 2 $timeout $programs/no_credit",
      {"PE 0: polling for credits of its mailbox on PE 1", "PE 1: 4 events in an unpolled completion queue"});
  expect_timeout("gnisim run -n 2 $timeout --fault 'stall 1h from=1' $programs/stuck put",
                 {"run out of time", "the rule 'stall 1h from=1' holds 1 transfer from PE 1 to PE 0"});
}

TEST_CASE("a hang in MPI shows too") {
  expect_timeout(
      "gnisim c++ -g -O2 -DWITH_MPI $SOURCE/tests/programs/stuck.cpp -o app; gnisim run -n 3 $timeout "
      "./app",
      {"PEs 1-2:\ngnisim:     in PMPI_Barrier", ")\ngnisim:     at main " + line_marked("mpi")});
}

TEST_CASE("a certain deadlock ends the job, however it was started, and nothing less does") {
  const std::vector<std::string> said = {"the job is deadlocked",
                                         "PEs 0-1,3: waiting for its process set, which lacks PE 2",
                                         line_marked("set")};
  expect_hang("gnisim run -n 4 $programs/stuck set", said);
  expect_hang("mpirun.mpich -n 4 $programs/stuck set", said);
  expect_hang("gnisim run -n 2 $programs/stuck twice", {"PE 1: waiting for a lock that it holds already"});
  CHECK_FALSE(expect("gnisim run -n 3 $programs/stuck slow & slow=$!; gnisim run -n 3 $programs/stuck alarm "
                     "|| :; wait $slow")
                  .says("deadlocked"));
}

TEST_CASE("a job that is kept can be looked at, watched and debugged") {
  const auto ran =
      expect(R"sh(gnisim run -n 3 --timeout 200ms --on-hang hold $programs/stuck lock 2>said & job=$!
    until_true 'grep -q "gnisim attach" said'
    [ $(gnisim status --json | sed -n 's/.*"pid": \([0-9]*\).*/\1/p' | head -1) = $(pids_of 3 | head -1) ]
    until_true 'gnisim status | grep -q "lacks PEs 1-2"'
    gnisim status
    gnisim top --count 1 --interval 500ms | awk '$1 == 1 && $4 > 0 { print "PE 1 is busy" }'
    gnisim attach 2 -- -batch -ex bt
    ! gnisim attach 3 || exit 1
    kill $job)sh",
             0, "there is no PE 3");
  INFO(ran.out);
  CHECK(ran.prints("PE 0: waiting for the barrier, which lacks PEs 1-2"));
  CHECK(ran.prints("PE 1 is busy"));
  CHECK(ran.prints("in solver::take_lock"));
}

TEST_CASE("--gdb runs one PE in the debugger") {
  const std::string commands =
      "printf 'set breakpoint pending on\\nbreak PMI_Barrier\\nrun\\nbt\\ndelete\\ncontinue\\n' | ";
  const auto ran = expect(commands + "gnisim run -n 3 --gdb 1 $examples/stencil");
  INFO(ran.out);
  CHECK(ran.prints("in main ("));
  CHECK(ran.prints("match the serial answer"));
  expect("gnisim run -n 2 --gdb 2 true", 125, "only PEs 0 to 1");
}
