// The checker's races through real programs: compilers, languages, runtimes and files. The gallery has the
// kinds.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build;
using test::build_text;
using test::expect;

namespace {

const std::string check_races = "$SOURCE/tools/gallery --seeds 0 ";

}  // namespace

TEST_CASE("each race of the table is found at both lines under three seeds, and no twin has one",
          "[unsanitized]") {
  expect(check_races + GENERATE("races", "shmem-races"));
}

TEST_CASE("SHMEM's verdicts are the same in real time", "[unsanitized]") {
  expect(check_races +
         "--real-time 'shmem_no_*lock_*' 'shmem_no_*signal*' 'shmem_*_of_other_*' shmem_psync_reused");
}

TEST_CASE("Clang and its OpenMP, and Open MPI, give the same verdicts", "[unsanitized]") {
  expect("GNISIM_CC=clang " + check_races +
         "'no_omp_*' 'store_by_*' no_flag_load 'buffer_of_get_*' no_pthread_atomic");
  expect("GNISIM_MPI=openmpi " + check_races +
         "no_mpi_bcast_put no_mpi_any_source_load no_mpi_iallreduce_put");
}

TEST_CASE("the verdicts are the same in real time", "[unsanitized]") {
  expect(check_races +
         "--real-time 'no_p*' 'no_*flag*' 'no_lock_*' no_message no_credit no_mpi_recv_put load_then_put");
}

TEST_CASE("a finding names its variable, the last synchronisation and the cure, also in SARIF",
          "[unsanitized]") {
  const auto ran =
      expect("git init -q . && mkdir 'my src' && cd 'my src'\n" + build_text(R"(#include "gallery.h"
static int64_t table[BLOCK];
int main(void) {
  int64_t* words = start();
  if (job.pe == 0) dmapp_put_nbi(table, &job.data_seg, 2, words, BLOCK, DMAPP_QW);
  PMI_Barrier();
  if (job.pe == 1) dmapp_get(words, table, &job.data_seg, 2, BLOCK, DMAPP_QW);
  dmapp_gsync_wait();
  return dmapp_finalize();
})") + R"(for file in f.json f.sarif f.sarif; do gnisim run -n 3 --findings $file ./app || echo $?; done
    python3 -c 'import json
[own] = json.load(open("f.json"))["findings"]
print(own["memory"]["name"], own["last_synchronisation"]["place"], own["cure"].split(",")[0], sep="; ")
sarif = json.load(open("f.sarif"))
[result] = sarif["runs"][0]["results"]
places = [each["physicalLocation"] for each in result["locations"] + result["relatedLocations"]]
print(sarif["version"], result["ruleId"], *("%s:%d" % (place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places))')");
  CHECK(ran.out ==
        "66\n66\n66\nthe variable 'table'; app.c:6; have PE 0 call dmapp_gsync_wait after app.c:5\n"
        "2.1.0 overlap my%20src/app.c:5 my%20src/app.c:7 my%20src/app.c:6\n");
}

TEST_CASE("a suppression lets a seqlock pass, and one that matches nothing is told of") {
  const std::string seqlock = build_text(R"(#include "gallery.h"
static void read_snapshot(int64_t* words, int64_t* copy) {
  int64_t before = 1, after = 0;
  while (before != after || before % 2 != 0) {
    dmapp_get(&before, words, heap, 0, 1, DMAPP_QW);
    dmapp_get(copy, words + BLOCK, heap, 0, BLOCK, DMAPP_QW);
    dmapp_get(&after, words, heap, 0, 1, DMAPP_QW);
  }
}
int main(void) {
  int64_t *words = start(), block[BLOCK] = {0};
  if (job.pe == 2) read_snapshot(words, block);
  if (job.pe == 1) dmapp_aadd_qw(words, heap, 0, 1), dmapp_put(words + BLOCK, heap, 0, block, BLOCK, DMAPP_QW), dmapp_aadd_qw(words, heap, 0, 1);
  if (job.pe == 2) read_snapshot(words, block);
  return dmapp_finalize();
})");
  const std::string run = "gnisim run -n 3 --fault 'delay 1ms op=amo from=1' --suppressions known ./app";
  expect(seqlock + ": >known; " + run, 66, "error: overlap");
  const auto ran = expect(seqlock + "printf 'overlap:read_snapshot\\r\\n*:app.c:99\\r\\n' >known; " + run, 0,
                          "known:2: the suppression '*:app.c:99' has matched nothing");
  CHECK_FALSE(ran.says("known:1"));
  expect("echo overlaps:main >known; gnisim run -n 1 --suppressions known true", 125, "known:1:");
  expect("gnisim run -n 1 --suppressions none true", 125, "cannot read 'none'");
}

TEST_CASE("instrumented code mixes with plain objects and libraries, and runs without --check",
          "[unsanitized]") {
  const std::string sources = R"(cat >plain.c <<'END'
void await(volatile long* flag) { while (*flag == 0) continue; }
END
cat >store.c <<'END'
void store(long* word) { *word = 1; }
END
cat >app.c <<'END'
#include "gallery.h"
void await(volatile long* flag), store(long* word);
int main(int count, char** waits) {
  int64_t* words = start();
  if (job.pe == 0) dmapp_put_flag(words, heap, 1, words, 8, DMAPP_QW, words + BLOCK, 1);
  if (job.pe == 1 && count == 1) store(words);
  if (job.pe == 1) await(words + BLOCK), store(words + 1);
  return dmapp_finalize();
}
END
gnisim cc -g -O2 -c plain.c app.c -I$SOURCE/docs/examples/gallery
)";
  const std::string library = GENERATE(
      "gnisim cc -g -O2 -fsanitize=undefined,rma -fno-sanitize=undefined -c store.c; gnisim cc app.o plain.o "
      "store.o -o app\n",
      "gnisim cc -g -O2 -fsanitize=rma -shared -fPIC -Wl,--no-undefined store.c -o libstore.so\n"
      "gnisim cc app.o plain.o -L. -lstore -Wl,-rpath,$PWD -o app\n");
  CHECK(expect(sources + library + "gnisim run -n 2 ./app; gnisim run -n 2 --check ./app waits").err.empty());
  expect(sources + library + "gnisim run -n 2 --check --fault 'delay 1ms op=put' ./app", 66,
         "at store (store.c:1)");
  expect(sources + "gnisim cc -fsanitize=rma -fsanitize=address app.c", 125,
         "cannot go with -fsanitize=address");
  expect(sources + "gnisim cc -fsanitize=rma -static app.o", 125, "cannot be static");
}

TEST_CASE("the threads of C++ count, and a block that one frees is new to the next", "[unsanitized]") {
  const std::string compiler = GENERATE("g++", "clang++");
  const std::string program = R"(cat >app.cpp <<'END'
#include <dmapp.h>
#include <condition_variable>
#include <future>
#include <thread>
#include <vector>
int main(int count, char**) {
  dmapp_jobinfo_t job;
  dmapp_init(nullptr, nullptr), dmapp_get_jobinfo(&job);
  long* words = static_cast<long*>(dmapp_sheap_malloc(8 * 1024));
  const auto send = [&](std::vector<long>& block, int slot) { dmapp_put(words + 64 * slot, &job.sheap_seg, 0, block.data(), 64, DMAPP_QW); };
  std::vector<std::thread> threads;
  for (int slot = 0; slot < 4; ++slot) threads.emplace_back([&, slot] { for (int round = 0; round < 9; ++round) { std::vector<long> own(64, round); send(own, slot); } });
  std::vector<long> shared(64);
  std::mutex mutex;
  std::condition_variable filled;
  bool is_filled = false;
  auto filling = std::async(std::launch::async, [&] {
    shared[3] = 1;
    const std::lock_guard lock(mutex);
    is_filled = true, filled.notify_one();
  });
  if (count == 1) { std::unique_lock lock(mutex); filled.wait(lock, [&] { return is_filled; }); }
  send(shared, 5);
  filling.get();
  for (auto& thread : threads) thread.join();
  return dmapp_finalize();
}
END
GNISIM_CXX=)" + compiler + " gnisim c++ -std=c++17 -g -O1 -fsanitize=rma app.cpp -o app\n";
  const auto ran =
      expect(program + "gnisim run -n 1 --check ./app; echo clean; gnisim run -n 1 --check ./app early", 66,
             "(app.cpp:18)");
  CHECK(ran.out == "clean\n");
  CHECK(ran.says("found 1 error"));
}

TEST_CASE("tasks that share only a stack, or the buffers of their thread, do not race", "[unsanitized]") {
  const std::string compiler = GENERATE("gcc", "clang");
  const auto ran = expect("export GNISIM_CC=" + compiler + '\n' +
                          build_text(R"(#include <omp.h>
#include "gallery.h"
static int64_t *words, staging[3][BLOCK], sum;
static __thread int64_t private[BLOCK];
static void send(int64_t* block, int task) { fill(block, task), dmapp_put(words + 2 * task, heap, 0, block, 2, DMAPP_QW); }
int main(void) {
  words = start();
  int64_t first[BLOCK] = {0};
#pragma omp parallel num_threads(3)
#pragma omp single
  {
    for (int task = 0; task < 100; ++task) {
#pragma omp task firstprivate(first)
      {
        int64_t own[BLOCK];
        send(own, task), send(first, task), send(private, task);
        if (task % 2 == 0) send(staging[omp_get_thread_num()], task);
      }
    }
#pragma omp taskwait
#pragma omp taskloop reduction(+ : sum) grainsize(7)
    for (int task = 0; task < 100; ++task) sum += task, send(private, task);
#pragma omp task if (0)
    fill(staging[0], 1);
#pragma omp task untied
    send(staging[0], 0);
  }
  send(staging[0], 0);
  return (sum != 4950) | dmapp_finalize();
})",
                                     "-O1 -fopenmp -fsanitize=rma") +
                          "for seed in 1 2; do gnisim run -n 1 --check --seed $seed ./app; done; gnisim run "
                          "-n 1 --check --real-time ./app");
  CHECK_FALSE(ran.says("error"));
}

TEST_CASE("a walk down the columns of a large array races with just the cells that it touches",
          "[unsanitized]") {
  const std::string program = build_text(R"(#include "gallery.h"
enum { SIDE = 1500 };
int main(int count, char** column) {
  int64_t* words = start();
  int32_t (*grid)[SIDE] = dmapp_sheap_malloc(sizeof(int32_t[SIDE][SIDE]));
  if (job.pe == 0) dmapp_get(words, &grid[700][atoi(column[1])], heap, 1, 1, DMAPP_DW);
  for (int x = 0; job.pe == 1 && x < SIDE; ++x)
    for (int y = 0; x != 801 && y < SIDE; ++y) grid[y][x] = y;
  return dmapp_finalize();
})",
                                         "-O1 -fsanitize=rma") +
                              "gnisim run -n 2 --check ./app ";
  CHECK(expect(program + "801").err.empty());
  expect(program + "802", 66, "at main (app.c:8)");
}

TEST_CASE("Fortran's loads, its OpenMP and its MPI count", "[unsanitized]") {
  const std::string mpi = GENERATE("openmpi", "mpich");
  const auto ran = expect("export GNISIM_MPI=" + mpi + R"(
cat >glue.c <<'END'
#include "gallery.h"
void begin_(void) { start(); }
void put_(int64_t* cells) { dmapp_put(cells, &job.data_seg, 1, cells, BLOCK, DMAPP_QW); }
void end_(void) { dmapp_finalize(); }
END
cat >app.f90 <<'END'
program app
  use mpi
  integer(8), save :: cells(64)
  integer :: rank, error, cell
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call begin()
  if (rank == 0) then
    !$omp parallel do num_threads(2)
    do cell = 1, 64
      cells(cell) = cell
    end do
    call put(cells)
  end if
  if (command_argument_count() == 0) call MPI_Barrier(MPI_COMM_WORLD, error)
  if (rank == 1) print *, cells(rank) > 9
  call end()
  call MPI_Finalize(error)
end program
END
gnisim cc -g -fsanitize=rma -I$SOURCE/docs/examples/gallery -c glue.c
gnisim ftn -g -O2 -fsanitize=rma -fopenmp app.f90 glue.o -o app
gnisim run -n 2 --check ./app >/dev/null; echo clean; gnisim run -n 2 --check ./app early >/dev/null)",
                          66, "(app.f90:16)");
  CHECK(ran.out == "clean\n");
}

TEST_CASE("MPI's messages are matched one by one, and a call that is not followed silences the checker") {
  const std::string program = "export GNISIM_MPI=mpich\n" + build_text(R"(#include <mpi.h>
#include "gallery.h"
int main(int count, char** words_given) {
  MPI_Init(NULL, NULL);
  int64_t* words = start();
  MPI_Comm twin;
  MPI_Comm_dup(MPI_COMM_WORLD, &twin);
  MPI_Request requests[2];
  const char way = words_given[1][0];
  if (job.pe == 0) {
    MPI_Send(NULL, 0, MPI_BYTE, 1, 0, way == 't' ? twin : MPI_COMM_WORLD);
    dmapp_put(words, heap, 2, words, BLOCK, DMAPP_QW);
    MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  } else if (job.pe == 1) {
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, way == 't' ? twin : MPI_COMM_WORLD, &requests[0]);
    if (way == 'p') MPI_Recv_init(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[1]), MPI_Start(&requests[1]);
    else MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Wait(&requests[way != 'f'], MPI_STATUS_IGNORE);
    dmapp_put(words, heap, 2, words, BLOCK, DMAPP_QW);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  return dmapp_finalize() | MPI_Finalize();
})",
                                                                       "-w");
  CHECK(expect(program + "for way in second twin; do gnisim run -n 3 --check ./app $way; done").err.empty());
  expect(program + "gnisim run -n 3 --check ./app first", 66, "MPI_Send is the last synchronisation");
  expect(program + "gnisim run -n 3 --check ./app persistent", 0, "cannot follow MPI_Start at app.c:16");
}

TEST_CASE("a runtime's own model and names hold in findings") {
  const std::string program = build_text(R"(#include <gnisim.h>
#include "gallery.h"
enum { CONTEXT = 1 };
static void tiny_put(int64_t* to, int64_t* from) {
  gnisim_call_begin("tiny_put", CONTEXT, GNISIM_CALL_BLOCKING | GNISIM_CALL_NOT_ATOMIC);
  dmapp_put(to, heap, 2, from, 1, DMAPP_QW);
  gnisim_call_end();
}
static void tiny_barrier(int orders) {
  const uint64_t object = gnisim_sync_object("tiny", 0, 0);
  gnisim_call_begin("tiny_barrier", 0, 0);
  gnisim_call_begin(NULL, 0, GNISIM_CALL_INTERNAL);
  if (orders) gnisim_release(object, GNISIM_SYNC_COLLECTIVE); PMI_Barrier(), gnisim_call_end();
  if (orders) gnisim_acquire(object, 0);
  gnisim_call_end();
}
int main(int count, char** lacks) {
  int64_t* words = start();
  if (job.pe == 0) tiny_put(words, words);
  if (*lacks[1] != 'f') gnisim_fence(CONTEXT);
  if (job.pe == 0) tiny_put(words, words);
  if (*lacks[1] != 'c') gnisim_complete(CONTEXT, -1, 1);
  tiny_barrier(*lacks[1] != 'b');
  if (job.pe == 1) tiny_put(words, words);
  return dmapp_finalize();
})");
  const std::string run = program + "gnisim run -n 3 ./app nothing; gnisim run -n 3 --check ./app ";
  CHECK(expect(run + "nothing").err.empty());
  CHECK(expect(run + "fence", 66, "tiny_put of 8 bytes").says("at main (app.c:21)"));
  CHECK(expect(run + "completion", 66, "tiny_barrier is the last").says("at main (app.c:24)"));
  CHECK_FALSE(expect(run + "barrier", 66, "error: overlap").says("dmapp_put"));
}

TEST_CASE("Valgrind and AddressSanitizer know the blocks of the heap", "[unsanitized]") {
  const std::string text = R"(#include "gallery.h"
int main(int count, char** unused) {
  volatile int64_t* words = start();
  if (count > 1) dmapp_sheap_free((void*)words);
  words[count > 1 ? 0 : 16 * BLOCK] = 1;
  return dmapp_finalize();
})";
  const std::string use = GENERATE("", " freed");
  expect(build_text(text, "-fsanitize=address") + "ASAN_OPTIONS=abort_on_error=0 gnisim run -n 1 ./app" + use,
         1, "app.c:5");
  expect(build_text(text) + "XT_SYMMETRIC_HEAP_SIZE=1M gnisim run -n 1 valgrind -q --error-exitcode=9 ./app" +
             use,
         9, "(app.c:5)");
}

TEST_CASE("Valgrind has nothing against a correct program under --check", "[unsanitized]") {
  expect(
      "XT_SYMMETRIC_HEAP_SIZE=8M gnisim run -n 1 --check valgrind -q --error-exitcode=9 $examples/stencil 2");
}

TEST_CASE("a lock in a shared library is warned of") {
  expect(build_text(R"(#include "gallery.h"
extern dmapp_lock_desc_t* lock(void);
int main(void) {
  dmapp_lock_handle_t held;
  start();
  dmapp_lock_acquire(lock(), &job.data_seg, 0, 0, &held), dmapp_lock_release(held, 0);
  return dmapp_finalize();
})",
                    "-c") +
             R"(mv app app.o; echo 'void* lock(void) { static long word; return &word; }' >lock.c
    gnisim cc -shared -fPIC lock.c -o liblock.so; gnisim cc app.o $PWD/liblock.so -o app; gnisim run -n 2 --check ./app)",
         0, "warning: lock-outside-segment");
}

TEST_CASE("messages name the right cause, and the program's own calls") {
  const std::string program = build_text(R"(#include <pthread.h>
#include "../pair.h"
static void* take(void* unused) {
  gni_post_state_t state;
  uint32_t who;
  GNI_EpPostDataWait(endpoint, -1, &state, &who, &who);
  return unused;
}
int main(int count, char** what) {
  connect_pair();
  gni_cdm_handle_t twin;
  gni_smsg_attr_t ends[2] = {{GNI_SMSG_TYPE_MBOX, own.memory, 4096, own.handle, 0, 4, 8}, {GNI_SMSG_TYPE_MBOX, peer.memory, 4096, peer.handle, 0, 4, 8}};
  pthread_t thread;
  GNI_CdmCreate(1, listed("PMI_GNI_PTAG", 0), listed("PMI_GNI_COOKIE", 0), 0, &twin);
  if (own.rank == 0) GNI_CdmAttach(twin, 0, &own.nic_address, &nic);
  GNI_EpPostData(endpoint, NULL, 0, NULL, 0);
  pthread_create(&thread, NULL, take, NULL), pthread_join(thread, NULL), take(NULL);
  GNI_SmsgInit(endpoint, &ends[0], &ends[1]);
  GNI_MemDeregister(nic, &own.handle);
  GNI_MemRegister(nic, (uintptr_t)own.memory, 4096, NULL, GNI_MEM_RESERVE_REGION, -1, &own.handle);
  side_t sides[2];
  PMI_Allgather(&own, sides, sizeof own);
  peer = sides[1 - own.rank];
  gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, 0);
  put.cq_mode = GNI_CQMODE_GLOBAL_EVENT;
  GNI_PostFma(endpoint, &put), outcome();
  GNI_SmsgSend(endpoint, &count, 4, NULL, 0, 0), outcome();
  return finish();
})");
  const auto ran =
      expect(program + "gnisim run -n 2 -N 2 --check --explain ./app", 66, "with this ptag, by PE 1");
  CHECK(ran.says("has been taken already, by thread"));
  CHECK(ran.says("is only reserved: no pages are attached there"));
  CHECK(ran.says("GNI_SmsgSend of a message of 4 bytes to PE"));

  const auto explained = expect(build_text(R"(#include "gallery.h"
int main(void) {
  int64_t* words = start();
  dmapp_seg_desc_t segment;
  dmapp_mem_register((void*)4096, 8, &segment);
  dmapp_put(words, heap, 0, words + 1, 1, DMAPP_QW);
  return dmapp_finalize();
})") + "gnisim run -n 1 --explain --fault 'error op=put' ./app",
                                0, "dmapp_mem_register: the 8 bytes at 0x1000 are not all mapped");
  CHECK(explained.says("dmapp_put: DMAPP_RC_TRANSACTION_ERROR"));
  CHECK_FALSE(explained.says(": GNI_"));
}
