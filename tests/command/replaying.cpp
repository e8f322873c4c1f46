// Scenarios that replay a simulated run, and how such a run is judged to hang.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build;
using test::build_text;
using test::expect;

namespace {

// Saves a run, and prints how many different outputs and statuses it and its replays have had.
std::string count_replays(const std::string& options, const std::string& program) {
  return "program='" + program + "'; gnisim run " + options +
         R"sh( --save run.toml $program >out 2>first || echo $? >>out
    replay() { $pin gnisim run --scenario run.toml $program >again || echo $? >>again; md5sum <again; }
    { md5sum <out; replay; replay; pin="taskset -c $(first_core)" replay; } | sort -u | wc -l)sh";
}

}  // namespace

TEST_CASE("a scenario replays a run whose seed is not enough") {
  const std::string program = GENERATE("threads", "workers", "semaphore", "barrier", "counting_ring");
  const std::string options = GENERATE("--seed 2", "--seed 1 --chaos");
  const auto ran = expect(count_replays("-n 3 " + options, "'$programs'/turns " + program) +
                          "; grep -c ^host-choices run.toml; grep -c 'seed alone' first");
  CHECK(ran.out == "1\n1\n1\n");
  CHECK(ran.err.empty());
}

TEST_CASE("a scenario replays the matches of MPI_ANY_SOURCE", "[unsanitized]") {
  const std::string mpi = GENERATE("openmpi", "mpich");
  const auto ran =
      expect("GNISIM_MPI=" + mpi + " gnisim cc $SOURCE/tests/programs/turns_with_mpi.c -o app\n" +
             count_replays("-n 4 --chaos", "./app"));
  CHECK(ran.out == "1\n");
  CHECK_FALSE(ran.says("diverged"));
}

TEST_CASE("a run that fails or hangs replays without a word of diverging", "[unsanitized]") {
  const auto [program, status] = GENERATE(table<std::string, std::string>(
      {{"stream 3 crash", "139"}, {"stuck set", "124"}, {"turns stuck", "124"}, {"turns fail", "3"}}));
  const auto ran = expect(count_replays("-n 3 --seed 1", "'$programs'/" + program) + "; tail -1 out");
  CHECK(ran.out == "1\n" + status + '\n');
  CHECK_FALSE(ran.says("diverged"));
}

TEST_CASE("a replay that diverges says where, and goes on") {
  const std::string saved =
      "gnisim run -n 3 --calm --seed 1 --save run.toml $programs/turns race >/dev/null 2>&1\n";
  const auto other = expect(saved + "gnisim run --scenario run.toml $programs/turns lock", 0,
                            "the run has diverged from the scenario by step ");
  CHECK(other.says("that has reached turns.c:"));
  expect(saved + "gnisim run --scenario run.toml true", 0, "by step 0 of ");
  expect(saved + "sed -i 's/^digest = \"/&x/' run.toml; gnisim run --scenario run.toml true", 125,
         "run.toml:");
}

TEST_CASE("a replay that gdb holds at the cause still fails", "[unsanitized]") {
  const auto ran = expect(build("flag_overtakes_data") + R"sh(gnisim explore -n 2 --seed 1 ./app 2>story || :
    cause=$(sed -n 's/^gnisim:   \(flag_overtakes_data.c:[0-9]*\):.*/\1/p' story)
    printf 'break %s\nrun\nnext\nshell sleep 5\ncontinue\n' $cause >steps
    gnisim run --scenario gnisim-failure.toml --timeout 4s --gdb 0 ./app <steps)sh",
                          134, "Assertion");
  CHECK(ran.prints("Breakpoint 1, main"));
  CHECK_FALSE(ran.says("diverged"));
}

TEST_CASE("a replay in which the PE under the debugger crashes has not diverged", "[unsanitized]") {
  const auto ran = expect(build("barrier_for_sync") +
                          R"(gnisim run -n 2 --fault 'delay 200ms op=put from=0' --save run.toml ./app || :
    printf 'run\ncontinue\n' | gnisim run --scenario run.toml --gdb 1 ./app || :)");
  CHECK(ran.prints("Program terminated with signal SIGABRT"));
  CHECK_FALSE(ran.says("diverged"));
}

TEST_CASE("a debugger outlasts the failure of another PE, and stops once for its own", "[unsanitized]") {
  const std::string run =
      build("barrier_for_sync") + R"(printf 'run\nshell sleep 2\nbacktrace\ncontinue\n' >steps
    gnisim run -n 2 --fault 'delay 200ms op=put from=0' --gdb )";
  const auto other = expect(run + "0 ./app <steps", 134, "PE 1 was killed by signal 6");
  CHECK(other.prints("Program received signal SIGTERM"));
  CHECK(other.prints("in main"));
  CHECK(expect(run + "1 ./app <steps || :").prints("Program terminated with signal SIGABRT"));
}

TEST_CASE("a debugger does not outlast the hold of a rule", "[unsanitized]") {
  expect(build("barrier_for_sync") + R"(printf 'break 10\nrun\nshell sleep 1\ncontinue\n' >steps
    gnisim run -n 2 --fault 'delay 200ms op=put from=0' --gdb 0 ./app <steps)",
         134, "Assertion");
}

TEST_CASE("a polling loop that cannot end is a deadlock", "[unsanitized]") {
  if (!test::has("[ $(uname -m) = x86_64 ]", "x86-64, to prove a loop endless")) return;
  const std::string way = GENERATE("yield", "sleep", "test", "get", "swap", "get_and_test");
  const std::string options = GENERATE("--deterministic", "--chaos --seed 2", "--check");
  // The manual leaves this one to --patience.
  if (way == "get_and_test" && options == "--check") return;
  expect("gnisim run -n 2 --timeout 20s " + options + " $programs/polls " + way, 124,
         "the job is deadlocked");
}

TEST_CASE("a polling loop that counts its tries is none, wherever it counts") {
  const std::string memory = GENERATE("stack", "static", "thread", "symmetric", "malloc");
  const std::string way = GENERATE("sleep", "get");
  expect("gnisim run -n 2 --deterministic $programs/polls " + way + ' ' + memory);
}

TEST_CASE("nor is one that polls through the daemon, and counts among gnisim's own counters") {
  expect("gnisim run -n 2 --deterministic --no-bypass $programs/polls get malloc");
}

TEST_CASE("nor is one that waits for its own post, however long that is held") {
  expect("gnisim run -n 2 --chaos --seed 1 $programs/polls get_and_test stack");
}

TEST_CASE("nor is one whose count only gnisim's calls move, or a callback within them", "[unsanitized]") {
  const std::string program = GENERATE(R"(#include <unistd.h>
#include "gaspi_gallery.h"
static gaspi_number_t size;
int main(void) {
  start();
  for (; me == 0 && size < 1000; usleep(1000)) {
    gaspi_read(0, 0, 1, 0, 0, WORD, 0, GASPI_BLOCK);
    gaspi_queue_size(0, &size);
  }
  return finish();
})",
                                       R"(#include <stdlib.h>
#include "gallery.h"
static int count(void* tries) { return ++*(long*)tries, 0; }
int main(void) {
  int64_t* words = start();
  long* tries = calloc(1, sizeof *tries);
  dmapp_register_progress_cb(count, tries);
  while (job.pe == 0 && *tries < 400000) dmapp_get(words, words, heap, 1, 1, DMAPP_QW);
  return dmapp_finalize();
})");
  expect(build_text(program) + "gnisim run -n 2 --deterministic ./app");
}

TEST_CASE("a wait for a get that repeats an earlier one is no deadlock, however long that is held") {
  expect(build_text(R"(#include "gallery.h"
int main(void) {
  int64_t* words = start();
  words[0] = 5;
  PMI_Barrier();
  for (int round = 0; job.pe == 0 && round < 6; ++round) {
    words[1] = 0;
    (round % 3 == 0 ? dmapp_get : dmapp_get_nbi)(words + 1, words, heap, 1, 1, DMAPP_QW);
    while (round % 3 == 1 && *(volatile int64_t*)&words[1] == 0) {}
    dmapp_gsync_wait();
  }
  return dmapp_finalize();
})") + "gnisim run -n 2 --deterministic --seed 1 --fault 'delay 3s op=get' ./app");
}

TEST_CASE("an endless loop of transfers is a deadlock in each interface", "[unsanitized]") {
  if (!test::has("[ $(uname -m) = x86_64 ]", "x86-64, to prove a loop endless")) return;
  const std::string program = GENERATE(R"(#include "shmem_gallery.h"
int main(void) {
  long* words = start();
  while (me == 0 && shmem_long_atomic_compare_swap(words, 1, 2, 1) != 1) {}
  return finish();
})",
                                       R"(#include "gaspi_gallery.h"
int main(void) {
  long* words = start();
  while (me == 0 && words[0] == 0) {
    gaspi_read(0, 0, 1, 0, 0, WORD, 0, GASPI_BLOCK);
    gaspi_wait(0, GASPI_BLOCK);
  }
  return finish();
})",
                                       R"(#include "../pair.h"
int main(void) {
  connect_pair();
  gni_post_descriptor_t get = describe(GNI_POST_FMA_GET, 0);
  get.cq_mode = GNI_CQMODE_GLOBAL_EVENT;
  while (own.rank == 0 && own.memory[0] == 0) {
    GNI_PostFma(endpoint, &get);
    outcome();
  }
  return finish();
})");
  const std::string options = GENERATE("--deterministic", "--chaos --seed 2", "--check");
  expect(build_text(program) + "gnisim run -n 2 --timeout 20s " + options + " ./app", 124,
         "the job is deadlocked");
}

TEST_CASE("patience ends a job that makes no progress, and a timeout one whose transfer is held") {
  expect("gnisim run -n 2 --patience 10ms $programs/polls sleep stack", 124,
         "has worked for 10ms without progress");
  expect("gnisim run -n 2 --cpu-scale 0 --patience 10ms $programs/no_credit", 124, "without progress");
  expect("gnisim run -n 2 --patience 10ms $programs/stream 100000");
  expect("gnisim run -n 2 --check --timeout 30min --fault 'stall 1h from=1' $programs/stuck put", 124,
         "the rule 'stall 1h from=1' holds 1 transfer");
  expect("gnisim run -n 2 --check --timeout 100ms sleep 600", 124, "run out of time");
}

TEST_CASE("a simulated job that is stopped does not run out of time") {
  expect(build_text(R"(#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include "gallery.h"
int main(void) {
  start();
  printf("%d\n", getpid());
  fflush(stdout);
  raise(SIGSTOP);
  return dmapp_finalize();
})") + R"(gnisim run -n 1 --deterministic --timeout 3s ./app >pid & job=$!
    until_true '[ -s pid ]'; sleep 4; kill -CONT $(cat pid); wait $job)");
}

TEST_CASE("a scenario of version 1 keeps the host's clock, and one of version 2 does not") {
  const auto ran = expect(
      build_text(R"(#include <stdio.h>
#include <time.h>
#include "gallery.h"
int main(void) {
  start();
  puts(time(NULL) < 1600000000 ? "simulated" : "real");
  return dmapp_finalize();
})") +
      R"(for version in 1 2; do printf 'version = %s\npes = 1\nchaos = true\nseed = 1' $version >$version.toml; done
    for options in '--scenario 1.toml' '--scenario 1.toml --deterministic' '--scenario 2.toml' '--scenario 2.toml --real-time' '-n 1 --check' '-n 1'; do
      gnisim run $options ./app
    done | xargs)");
  CHECK(ran.out == "real simulated simulated real simulated real\n");
}

TEST_CASE("a scenario that explore has saved in version 1 brings its failure back") {
  expect(build("barrier_for_sync") + "gnisim run --scenario $SOURCE/tests/scenarios/explored-1.toml ./app",
         134, "Assertion");
  expect(build("barrier_for_sync") +
             "gnisim run --deterministic --scenario $SOURCE/tests/scenarios/explored-1.toml ./app",
         134, "Assertion");
}

// Its digest is of no run, as that of an earlier release may be.
TEST_CASE("a scenario of version 2 opens whole, and its rules hold although it diverges") {
  expect("gnisim run --scenario $SOURCE/tests/scenarios/version-2.toml $programs/stream 3", 0, "diverged");
}
