// SHMEM through its commands, in each language, and what it says of misuses. The gallery has its races.
#include "tests/command/expect.hpp"

using test::expect;

namespace {

const std::string login = "eval \"$(gnisim env)\"; heat=$SOURCE/docs/examples/shmem_heat.c\n";
const std::string misuses = "$programs/shmem_misuses ";

}  // namespace

TEST_CASE("oshcc and oshrun come with gnisim env, and take what scripts give them") {
  const auto ran = expect(login + R"(oshcc -Wall -Wextra -Werror $heat -o heat
    oshrun -np 3 ./heat 5; oshrun --oversubscribe --chip gemini --bind-to none --np 2 -x SHMEM_VERSION=1 ./heat 5
    oshrun -n 1 echo -np -x)");
  CHECK(ran.prints("on 3 PEs the heat is 100.000000\nOpenSHMEM 1.5 of gnisim"));
  CHECK(ran.prints("on 2 PEs the heat is 100.000000\n-np -x\n"));
  expect(login + "oshrun -np", 125, "-np needs a value");
  expect("SHMEM_SYMMETRIC_SIZE=lots gnisim run -n 2 $examples/shmem_heat", 1,
         "SHMEM_SYMMETRIC_SIZE is 'lots'");
}

TEST_CASE("each routine of the headers links by both names, in C and in C++") {
  const auto ran = expect(R"sh(cat >names.c <<'END'
#include <pshmem.h>
#define SINGLE(R, name, parameters) (void (*)(void))p##name,
#define MEMBER(R, N, rest, ...) (void (*)(void))pshmem##N##rest,
void (*all[])(void) = {SHMEM_ROUTINES_(SINGLE) SHMEM_FAMILIES_(MEMBER) SHMEM_LONG_FAMILY_(MEMBER)};
int main(void) { return all[0] == 0; }
END
    gnisim cc names.c -o names; gnisim c++ -x c++ names.c -o names; ./names
    nm -D --defined-only $BUILD/sdk/lib/libsma.so >symbols
    diff <(sed -n 's/.* T p//p' symbols | sort) <(sed -n 's/.* W //p' symbols | sort)
    grep -cE ' W shmem_(ctx_)?[a-z0-9]+_put$' symbols; grep -cE ' W shmem_[a-z0-9]+_[a-z]+_reduce$' symbols)sh");
  CHECK(ran.out == "48\n142\n");
}

TEST_CASE("C11's generic names choose by type and by context, and a profiler can stand between") {
  const auto ran = expect(R"(cat >app.c <<'END'
#include <mpp/shmem.h>
#include <pshmem.h>
#include <stdio.h>
static int my_pe, puts_seen;
void shmem_int_put(int* dest, const int* source, size_t count, int pe) { ++puts_seen, pshmem_int_put(dest, source, count, pe); }
int main(void) {
  static int whole; static double real; static uint64_t arrived; static long work[_SHMEM_BARRIER_SYNC_SIZE];
  const int one = 1;
  start_pes(0), start_pes(0), my_pe = _my_pe();
  shmem_put(&whole, &one, 1, 1 - my_pe), shmem_p(SHMEM_CTX_DEFAULT, &real, 2.5, 1 - my_pe);
  shmem_barrier_all(), shmem_sync(0, 0, 2, work), shmem_sync(SHMEM_TEAM_WORLD);
  shmem_putmem_signal(NULL, NULL, 0, &arrived, 3, 1 - my_pe), shmem_fence();
  shmem_putmem_signal(NULL, NULL, 0, &arrived, 4, SHMEM_SIGNAL_ADD, 1 - my_pe);
  shmem_wait_until(&arrived, SHMEM_CMP_EQ, 7);
  if (my_pe == 0) printf("%d %d %.1f\n", puts_seen, shmem_g((const int*)&whole, 1), real);
}
END
    gnisim cc -std=c11 -pedantic -Wall -Werror app.c -o app; gnisim run -n 2 --check ./app)");
  CHECK(ran.out == "1 1 2.5\n");
}

TEST_CASE("SHMEM links statically, by pkg-config, and beside either MPI", "[unsanitized]") {
  const auto ran = expect(login + R"(oshcc -static -g $heat -o static; oshrun -np 2 ./static 3
    gcc $heat $(pkg-config --cflags --libs cray-shmem) -o shared; oshrun -np 2 ./shared 3
    gcc -static $heat $(pkg-config --static --cflags --libs openshmem) -o plain; oshrun -np 2 ./plain 3
    cat >both.c <<'END'
#include <mpi.h>
#include <mpp/shmem.h>
int main(int count, char** exits) {
  static int sum;
  int rank, most;
  MPI_Init(NULL, NULL), shmem_init(), MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  shmem_atomic_add(&sum, rank + 1, 0), shmem_quiet(), MPI_Barrier(MPI_COMM_WORLD);
  MPI_Allreduce(&sum, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (count > 1 && rank == 1) shmem_global_exit(0);
  shmem_barrier_all();
  return MPI_Finalize() | (most != 3) | (rank != shmem_my_pe());
}
END
    for mpi in openmpi mpich; do GNISIM_MPI=$mpi gnisim cc both.c -o both; oshrun -np 2 --check ./both; oshrun -np 2 ./both exit; done
    oshrun -np 2 --fault 'error nth=1 attempts=all from=1' ./static 3)",
                          1, "in shmem_double_put_signal at main (shmem_heat.c:");
  const std::string line = "after 3 steps on 2 PEs the heat is 100.000000\n";
  CHECK(ran.out.starts_with(line + line + line));
}

TEST_CASE("Fortran has SHMEM in free and in fixed form") {
  const auto ran = expect(login + R"(oshfort -g -fcray-pointer $SOURCE/tests/programs/shmem_ring.f90 -o ring
    oshrun -np 4 ./ring; oshrun -np 3 --chip gemini --check --chaos --seed 1 ./ring
    printf "      include 'shmem.fh'\n      call shmem_init()\n      print *, 'bye'\n      call shmem_global_exit(SHMEM_CMP_LE)\n      end\n" >old.f
    oshfort old.f -o old; oshrun -np 1 ./old)",
                          6);
  CHECK(ran.out == "gnisim 6.0\ngnisim 3.0\n bye\n");
}

TEST_CASE("one PE ends the job with any status, and a PE that returns finalizes") {
  const auto ran = expect("gnisim run -n 2 " + misuses + "return; gnisim run -n 2 " + misuses + "exit-0");
  CHECK(ran.out == "last words");
  CHECK(ran.err.empty());
  for (const std::string options : {"", "--check "})
    CHECK(expect("aprun -q -n 2 " + misuses + "handler; gnisim run -n 2 " + options + misuses + "handler")
              .err.empty());
  expect("gnisim run -n 2 " + misuses + "exit-99", 99);
  expect("gnisim run -n 2 --check " + misuses + "exit-0");
}

TEST_CASE("a misuse of SHMEM ends the job, and names the call and the argument") {
  const auto [way, said] = GENERATE(table<std::string, std::string>({
      {"early", "shmem_quiet: SHMEM has not been started"},
      {"late", "shmem_long_p: SHMEM has ended"},
      {"twice", "shmem_init: SHMEM runs already"},
      {"stack", "shmem_long_put: dest (0x"},
      {"malloc", "shmem_long_g: source (0x"},
      {"beyond", "bytes reach beyond the executable's static data"},
      {"pe", "shmem_long_atomic_inc: pe is 2, but the job has the PEs 0 to 1"},
      {"count", "shmem_int_put: nelems is -1"},
      {"stride", "shmem_long_iget: the stride sst is 0"},
      {"alignment", "is not aligned to its 4 bytes"},
      {"sig_op", "shmem_putmem_signal: sig_op is 7"},
      {"cmp", "shmem_long_wait_until: cmp is 0"},
      {"inside", "is not a block of the symmetric heap"},
      {"align", "shmem_align: alignment is 24"},
      {"unheld", "shmem_clear_lock: this PE does not hold lock"},
      {"junk-lock", "set it to 0 on all PEs"},
      {"team-pe", "pe is 1, but the context's team has the PEs 0 to 0"},
      {"stale", "shmem_ctx_quiet: ctx (0x2) has been destroyed"},
      {"no-member", "shmem_team_sync: team is SHMEM_TEAM_INVALID"},
      {"set", "logPE_stride 1 and PE_size 2 make no active set"},
      {"outsider", "shmem_barrier: this PE is not in the active set"},
      {"junk-sync", "holds 5; set all its elements to SHMEM_SYNC_VALUE"},
      {"root", "shmem_long_broadcast: PE_root is 2"},
      {"overlap", "overlap, and are not the same"},
      {"roots", "shmem_long_broadcast: PE_root is"},
      {"sizes", "shmem_malloc: size is"},
      {"calls", "instead; all members must make the same collective calls"},
  }));
  expect("gnisim run -n 2 " + misuses + way, 1, said);
}

TEST_CASE("--check gives the lines of a misuse, and of collectives that differ") {
  const std::string run = "gnisim run -n 2 --check --seed 1 " + misuses;
  CHECK(expect(run + "stack", 1, "error: not-symmetric: dest").says("(shmem_misuses.c:17)"));
  expect(run + "overrun", 66, "error: heap-overrun: dest, at heap+");
  expect(run + "pe", 1, "misuses shmem_long_atomic_inc at misuse_memory (shmem_misuses.c:20)");
  CHECK_FALSE(expect("gnisim run -n 3 --check --seed 1 " + misuses + "sets", 124, "error: collectives-differ")
                  .says("psync"));
  CHECK(
      expect(run + "roots", 1, "error: collectives-differ").says("shmem_long_broadcast(nelems=1, PE_root=1"));
  CHECK(expect(run + "barrier", 124, "error: collectives-differ").says("makes a barrier of all PEs"));
}

TEST_CASE("a hang of SHMEM says who waits for what") {
  const std::string time = GENERATE("--real-time ", "--deterministic ");
  CHECK(expect("gnisim run -n 2 " + time + misuses + "barrier", 124, "the same collective call of PE 0")
            .says("in shmem_barrier_all"));
  expect("gnisim run -n 2 " + time + misuses + "relock", 124, "a lock that this PE holds already");
}

TEST_CASE("timing and sweeps know SHMEM's calls") {
  const auto timed = expect("gnisim run -n 2 --timing --cpu-scale 0 --stats $examples/shmem_heat 20", 0,
                            "transfers by shmem_double_put_signal at shmem_heat.c:");
  CHECK(timed.says("in shmem_ulong_wait_until_all at shmem_heat.c:29, for PE"));
  const auto swept =
      expect(R"(gnisim cc -g $SOURCE/docs/examples/gallery/shmem_flag_without_fence.c -DMENDED=1 -o app
    gnisim sweep -n 2 ./app)",
             1);
  CHECK(swept.prints("shmem_calloc"));
  CHECK(swept.prints("crashed"));
}
