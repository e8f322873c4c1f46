// GASPI and BGML through their commands, in each language, and what they say of misuses. The gallery has
// GASPI's races.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build_text;
using test::expect;

namespace {

const std::string with_env = "eval \"$(gnisim env)\"\n";

std::string bgml_program(const std::string& statement) {
  return build_text(R"(#include <bgml.h>
static char data[64], other[64];
int main(void) {
  BG1S_t request;
  int counts[2] = {8, -1}, strides[1] = {16};
  BGML_Messager_Init();
  )" + statement + "\n  BGGI_Barrier();\n  return !BGML_Messager_Finalize();\n}");
}

}  // namespace

TEST_CASE("a GASPI program recovers from a rank that dies at any time, and has the right answer") {
  expect(R"sh(for seed in $(seq 100); do
      gnisim run -n 4 --chaos --seed $seed --fault "crash pe=$((seed % 4)) op=put from=$((seed % 4)) nth=$((seed % 47 + 1)) expect=1" \
        $examples/gaspi_recovery >$seed.out
      [ $(grep -c 'the answer is right' $seed.out) = 3 ]
    done
    [ $(grep -l 'takes task' *.out | wc -l) -gt 80 ]
    gnisim run -n 4 --fault 'crash pe=1 op=put from=1 nth=5' --fault 'crash pe=2 op=put from=2 nth=20' $examples/gaspi_recovery >out
    [ $(grep -c 'the answer is right' out) = 2 ]; gnisim run -n 3 --check $examples/gaspi_recovery)sh");
  expect("gnisim run -n 4 --keep-going=false --fault 'crash pe=1 op=put from=1' $examples/gaspi_recovery",
         137);
}

TEST_CASE("each race of GASPI's table is found at both lines, and no twin has one", "[unsanitized]") {
  expect("$SOURCE/tools/gallery --seeds 0 gaspi-races");
}

TEST_CASE("survivors make the segment that a death has kept them from making") {
  expect(build_text(R"(#include <unistd.h>
#include "gaspi_gallery.h"
int main(void) {
  gaspi_group_t living;
  start();
  if (me == 2) _exit(0);
  assert(gaspi_segment_create(1, 8, GASPI_GROUP_ALL, GASPI_BLOCK, 0) == GASPI_ERROR);
  gaspi_group_create(&living), gaspi_group_add(living, 0), gaspi_group_add(living, 1), gaspi_group_commit(living, GASPI_BLOCK);
  return gaspi_segment_create(1, 8, living, GASPI_BLOCK, 0) | gaspi_proc_term(GASPI_BLOCK);
})") + with_env +
         "gaspi_run -n 3 ./app");
}

TEST_CASE("gaspi_run places ranks by its file, and has rank 0's status") {
  const auto ran = expect(with_env + R"sh(printf 'one\r\none \r\n\r\ntwo\r\ntwo' >machines
    gaspi_run -m machines -n 3 -N sh -c 'echo $GASPI_RANK/$GASPI_NRANKS $GASPI_SOCKET $GASPI_MASTER $GASPI_SET_NUMA_SOCKET $(hostname)' | sort
    gaspi_run -n 2 -b true false 2>/dev/null; gaspi_run -n 2 -b false sleep 100)sh",
                          1);
  CHECK(ran.out == "0/3 0 one 1 nid00008\n1/3 1 one 1 nid00008\n2/3 0 one 1 nid00009\n");
  expect(with_env + "printf 'a\\nb\\na\\n' >machines; gaspi_run -m machines true", 125,
         "machines:3: 'a' comes again");
  expect(with_env + "echo a >machines; gaspi_run -m machines -n 2 true", 125, "needs at least 2");
  expect(with_env + "gaspi_run true", 125, "needs -m FILE or -n COUNT");
}

TEST_CASE("GASPI and BGML link by pkg-config, statically, and under their other names", "[unsanitized]") {
  const auto ran = expect(with_env + R"(for pair in gaspi_recovery:GPI2 bgml_histogram:bgml; do
      source=$SOURCE/docs/examples/${pair%:*}.c
      gcc $source $(pkg-config --cflags --libs ${pair#*:}) -o app; gnisim run -n 1 ./app
      gcc -static $source $(pkg-config --static --cflags --libs ${pair#*:}) -o app; gnisim run -n 1 ./app
    done
    gcc $SOURCE/docs/examples/gaspi_recovery.c -lGPI2-dbg -o app; gaspi_run -n 1 ./app
    gcc $SOURCE/docs/examples/bgml_histogram.c -lmsglayer.rts -lrts.rts -ldevices.rts -o app; ./app)");
  const std::string gaspi = "rank 0: the answer is right\n";
  const std::string bgml = "1 ranks have counted 1000 samples\n";
  CHECK(ran.out == gaspi + gaspi + bgml + bgml + gaspi + bgml);
}

TEST_CASE("Fortran has GASPI's modules") {
  const auto ran = expect(R"(cat >app.f90 <<'END'
program total
  use, intrinsic :: iso_c_binding
  use GASPI
  integer(gaspi_rank_t) :: rank
  integer(c_int), target :: own, all
  if (gaspi_proc_init(GASPI_BLOCK) /= GASPI_SUCCESS) stop 1
  if (gaspi_proc_rank(rank) /= GASPI_SUCCESS) stop 2
  own = rank + 1
  if (gaspi_allreduce(c_loc(own), c_loc(all), 1, GASPI_OP_SUM, GASPI_TYPE_INT, GASPI_GROUP_ALL, GASPI_BLOCK) /= 0) stop 3
  if (rank == 0) print '(i0)', all
  if (gaspi_proc_term(GASPI_BLOCK) /= GASPI_SUCCESS) stop 4
end program
END
    gnisim ftn app.f90 -o app; gnisim run -n 3 ./app)");
  CHECK(ran.out == "6\n");
}

TEST_CASE("GASPI starts after either MPI, and a profiler can stand between") {
  const std::string mpi = GENERATE("openmpi", "mpich");
  expect("export GNISIM_MPI=" + mpi + '\n' + build_text(R"(#include <PGASPI.h>
#include <mpi.h>
#include "gaspi_gallery.h"
static int barriers;
gaspi_return_t gaspi_barrier(gaspi_group_t group, gaspi_timeout_t timeout) { return ++barriers, pgaspi_barrier(group, timeout); }
int main(void) {
  int rank;
  MPI_Init(NULL, NULL), start(), MPI_Comm_rank(MPI_COMM_WORLD, &rank), finish();
  return MPI_Finalize() | (rank != me) | (barriers != 1);
})") + "gnisim run -n 3 ./app; gnisim run -n 3 --check ./app");
}

TEST_CASE("timing, sweeps and hangs know the calls of GASPI and BGML") {
  expect("gnisim run -n 2 --timing --cpu-scale 0 --stats $examples/gaspi_recovery", 0,
         "by gaspi_write_notify at gaspi_recovery.c:");
  expect("gnisim run -n 2 --timing --cpu-scale 0 --stats $examples/bgml_histogram", 0,
         "by BG1S_Accumulate at bgml_histogram.c:");
  const auto swept =
      expect(test::build("gaspi_notify_on_other_queue", "-DMENDED=1") + "gnisim sweep -n 2 ./app", 1);
  CHECK(swept.prints("gaspi_write"));
  CHECK(swept.prints("gaspi_notify"));
  expect(test::build("gaspi_notify_on_other_queue", "-DMENDED=1") +
         "gnisim sweep -n 2 ./app || grep 'refuse call=gaspi_notify' *.toml");
  expect(test::build("gaspi_notification_overwritten") + "gnisim run -n 2 --deterministic ./app", 124,
         "in gaspi_notify_waitsome");
}

TEST_CASE("one seed is one run of BGML, and the checker has nothing against accumulates", "[unsanitized]") {
  const auto ran = expect(
      R"(for run in 1 2 3; do gnisim run -n 4 --chaos --seed 5 --trace $run.json $examples/bgml_histogram; done
    cmp 1.json 2.json; cmp 1.json 3.json
    gnisim cc -g -fsanitize=rma $SOURCE/docs/examples/bgml_histogram.c -o app; gnisim run -n 4 --check --chaos --seed 1 ./app)");
  CHECK(ran.prints("4 ranks have counted 4000 samples"));
  CHECK(ran.err.empty());
}

TEST_CASE("BGML names the call and the value of a misuse") {
  const auto [statement, said] = GENERATE(table<std::string, std::string>({
      {"BG1S_Memput(&request, 2, data, 0, data, 8, 0, 1);",
       "BG1S_Memput: rank is 2, but the job has the ranks 0 to 1"},
      {"BG1S_MemgetS(&request, 0, data, strides, other, strides, counts, 1, 0, 0, 1);",
       "BG1S_MemgetS: counts[1] is -1"},
      {"BGTr_Allreduce(data, data, 1, BGML_DOUBLE, BGML_NOOP, -1, 3);",
       "BGTr_Allreduce: BGML_NOOP makes no reduction"},
      {"BGTsC_Barrier(4);", "has not been called for the commID 4"},
      {"BGML_CriticalSection_exit();", "this thread is in no critical section"},
  }));
  expect(bgml_program(statement) + "gnisim run -n 2 ./app", 1, said);
}

TEST_CASE("the checker names both calls of a race in BGML") {
  const auto ran = expect(
      bgml_program("if (BGML_Messager_rank() != 0) BG1S_Memput(&request, 0, other, 0, data, 64, 0, 1);") +
          "gnisim run -n 3 --check ./app",
      66, "PE 1: BG1S_Memput of 64 bytes");
  CHECK(ran.says("PE 2: BG1S_Memput of 64 bytes"));
  CHECK(ran.says("at main (app.c:7)"));
}
