// --deterministic: one seed gives one run, and programs that pass in real time pass here.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::expect;

namespace {

// Prints how many different runs one seed has given, idle, pinned to one core and beside busy loops. Then it
// prints whether 12 seeds have given at least 6 orders.
std::string count_runs(const std::string& command, int pes = 4) {
  return "run() { $pin gnisim run -n " + std::to_string(pes) +
         " --deterministic --trace trace.json --seed $1 " + command + R"sh( >out; }
    digest() { run 1; cat out trace.json | md5sum; }
    { digest; digest
      pin="taskset -c $(first_core)" digest
      for loop in 1 2 3 4; do timeout 60 sh -c 'while :; do :; done' >/dev/null & busy="$busy $!"; done
      digest; kill $busy
    } >digests
    sort -u digests | wc -l
    for seed in $(seq 12); do run $seed; md5sum <out; done >orders
    [ $(sort -u orders | wc -l) -ge 6 ] && echo several)sh";
}

}  // namespace

TEST_CASE("one seed gives one output and one trace, and other seeds give other orders") {
  const std::string program = GENERATE("race", "lock", "ring", "compute");
  const std::string chaos = program == "compute" ? "" : GENERATE("", "--chaos --check ");
  const auto ran = expect(count_runs(chaos + "$programs/turns " + program));
  CHECK(ran.out == "1\nseveral\n");
  CHECK(ran.err.empty());
}

TEST_CASE("one seed gives one run of short messages and datagrams") {
  const auto ran = expect(count_runs("$programs/talks", 2));
  CHECK(ran.out == "1\nseveral\n");
  CHECK(ran.err.empty());
}

TEST_CASE("one seed gives one run of a program with MPI, wildcards included", "[unsanitized]") {
  const std::string mpi = GENERATE("openmpi", "mpich");
  const auto ran =
      expect("GNISIM_MPI=" + mpi + " gnisim cc $SOURCE/tests/programs/turns_with_mpi.c -o app\n" +
             count_runs("./app") + "\ngnisim run -n 3 --deterministic --seed 1 ./app dmapp_first | wc -l");
  CHECK(ran.out == "1\nseveral\n15\n");
  CHECK_FALSE(ran.says("seed alone"));
}

TEST_CASE("a meeting of MPI's ranks may be over before the daemon hears of it", "[unsanitized]") {
  expect(test::with_daemon("", R"(gnisim cc $SOURCE/tests/programs/late_daemon.c -o app
    gnisim run --daemon default -n 2 --deterministic --seed 1 --timeout 20s ./app $daemon & job=$!
    until_true 'test -e met'; kill -CONT $daemon; wait $job)"));
}

// Its first call under --trace resolves one path again and again, with the same registers each time.
TEST_CASE("a static program's computation is not taken for a spin", "[unsanitized]") {
  const auto ran =
      expect("gnisim cc -static -pthread $SOURCE/tests/programs/turns.c -o app\n" + count_runs("./app race"));
  CHECK(ran.out == "1\nseveral\n");
  CHECK_FALSE(ran.says("seed alone"));
}

TEST_CASE("a run without a seed says which it has drawn") {
  const auto ran = expect(R"(gnisim run -n 4 --deterministic $programs/turns race >first 2>said
    gnisim run -n 4 --deterministic $(grep -o -e '--seed [0-9]*' said) $programs/turns race | cmp - first)");
  CHECK(ran.err.empty());
}

TEST_CASE("the program's clocks and sleeps are the simulation's") {
  const auto ran = expect("gnisim run -n 2 --deterministic --seed 1 $programs/turns clocks | cut -c-47");
  CHECK(ran.out ==
        "PE 1 has slept for 3600 s, and it is 1577840460\nPE 0 has slept for 7200 s, and it is 1577844060\n");
}

TEST_CASE("a deadline of C++ is on the simulation's clock, also under ThreadSanitizer", "[unsanitized]") {
  const std::string flags = GENERATE("", "-fsanitize=thread");
  expect(R"(cat >app.cpp <<'END'
#include <dmapp.h>
#include <cassert>
#include <future>
#include <thread>
using namespace std::chrono_literals;
int main() {
  std::mutex mutex;
  std::condition_variable changed;
  bool has_started = false;
  std::thread early([&] {
    std::unique_lock lock(mutex);
    while (!has_started) changed.wait_for(lock, 1ms);
  });
  dmapp_init(nullptr, nullptr);
  (std::lock_guard(mutex), has_started = true);
  early.join();
  assert(std::async([] { std::this_thread::sleep_for(20ms); }).wait_for(1h) == std::future_status::ready);
  const auto begin = std::chrono::steady_clock::now();
  std::promise<void> never;
  never.get_future().wait_for(50ms);
  assert(std::chrono::steady_clock::now() - begin >= 50ms);
  return dmapp_finalize();
}
END
    gnisim c++ -std=c++17 app.cpp -o app )" +
         flags + "; gnisim run -n 2 --deterministic ./app");
}

TEST_CASE("std::random_device follows the seed, and differs between PEs and their children",
          "[unsanitized]") {
  const std::string flags = GENERATE("", "-static");
  const auto ran = expect(R"(cat >app.cpp <<'END'
#include <dmapp.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstdio>
#include <random>
void draw() { dprintf(1, "%u\n", std::random_device()()); }
int main() {
  draw();
  dmapp_init(nullptr, nullptr);
  for (int child = 0; child < 2; ++child) {
    if (fork() == 0) draw(), _exit(0);
    wait(nullptr);
  }
  draw();
  return dmapp_finalize();
}
END
    gnisim c++ app.cpp -o app )" +
                          flags + R"(
    distinct() { for options; do gnisim run -n 2 $options ./app; done | sort -u | wc -l; }
    distinct '--deterministic --seed 1 --save run.toml' '--scenario run.toml'
    distinct '--deterministic --seed 1' '--deterministic --seed 2'
    distinct '--seed 1' '--seed 1')");
  CHECK(ran.out == "8\n16\n16\n");
}

TEST_CASE("a wait for a child or for CPU time lasts until that has come") {
  expect("gnisim run -n 2 --deterministic --seed 1 $programs/turns cpu_timer");
  expect("gnisim run -n 2 --deterministic --seed 1 $programs/turns child");
}

TEST_CASE("a run passes, and says that its seed is not enough, where real time has a part in it") {
  const auto [program, reason] = GENERATE(table<std::string, std::string>({
      {"counting_ring", "has run for long without a call, so the seed alone may not repeat this run"},
      {"real_timer", "PE 0 spins while an alarm is set"},
      {"threads", "has several threads, so the seed alone may not repeat this run"},
  }));
  expect("gnisim run -n 3 --deterministic --seed 1 $programs/turns " + program, 0, reason);
}

TEST_CASE(
    "the others wait for a PE that is busy before its first call, and go on without one that waits for "
    "them") {
  const std::string late = "gnisim run -n 2 --deterministic --seed 1 sh -c ";
  CHECK(
      expect(late +
             R"('[ $GNISIM_PE = 0 ] || timeout 4 sh -c "while :; do :; done"; exec $0 race' $programs/turns)")
          .err.empty());
  expect(test::build_text("#include <pmi.h>\nint main(int count) { return PMI_Init(&count); }", "-w") +
             "mkfifo go; " + late + R"('[ $GNISIM_PE = 0 ] || exec cat go; $0; echo >go' ./app)",
         0, "PE 1 has kept the others waiting");
}

TEST_CASE("a PE that spins on memory which nobody will write is part of a deadlock") {
  const auto ran =
      expect("gnisim run -n 3 --deterministic $programs/turns stuck", 124, "the job is deadlocked");
  CHECK(ran.says("PE 0: waiting for a change of the memory that it spins on"));
  CHECK(ran.says("at stuck (turns.c:"));
}

TEST_CASE("a loop that asks the kernel is no deadlock, and neither is a job that has been stopped") {
  const auto ran = expect(R"(gnisim run -n 2 --deterministic --seed 1 $programs/turns file & job=$!
    pes=$(pids_of 2 | tail -2)
    kill -STOP $pes; sleep 1; kill -CONT $pes; sleep 2; touch go; wait $job)");
  CHECK_FALSE(ran.says("has been stopped"));
}

TEST_CASE("a standing daemon simulates a job beside one in real time") {
  expect(test::with_daemon("", R"(gnisim run -n 4 --seed 5 --save alone.toml $programs/turns ring >alone
    gnisim run --daemon default -n 2 $programs/spinner & real=$!; until_started 2
    gnisim run --daemon default --scenario alone.toml $programs/turns ring 2>said | cmp - alone
    gnisim explore --daemon default -n 4 --runs 4 $programs/turns ring
    kill $real; [ ! -s said ])"),
         0, "4 runs passed");
}

TEST_CASE("what cannot be simulated is refused") {
  expect("gnisim run -n 2 --deterministic --protection-domain a true", 125,
         "cannot share a protection domain");
  expect("gnisim run -n 2 --deterministic --real-time true", 125, "leave one out");
  expect("gnisim run -n 2 --save a.toml --real-time true", 125, "--save is for a simulated run");
}

TEST_CASE("a thread that polls under a lock lets the others have their turns") {
  expect(R"(cat >app.c <<'END'
#include <dmapp.h>
#include <pthread.h>
#include <unistd.h>
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int is_done;
static void* finish(void* unused) {
  usleep(20000), pthread_mutex_lock(&mutex), is_done = 1, pthread_mutex_unlock(&mutex);
  return unused;
}
int main(void) {
  pthread_t thread;
  dmapp_init(NULL, NULL), pthread_create(&thread, NULL, finish, NULL);
  for (int is_seen = 0; !is_seen; pthread_mutex_unlock(&mutex)) pthread_mutex_lock(&mutex), is_seen = is_done;
  return pthread_join(thread, NULL) | dmapp_finalize();
}
END
    gnisim cc app.c -o app; gnisim run -n 1 --deterministic --timeout 50s ./app)");
}

TEST_CASE("reading a clock allocates nothing, since the program's allocator may be in any state",
          "[unsanitized]") {
  expect(R"(cat >app.c <<'END'
#include <dmapp.h>
#include <stdlib.h>
#include <time.h>
void* __libc_malloc(size_t);
static volatile int is_reading;
void* malloc(size_t bytes) { return is_reading ? (abort(), NULL) : __libc_malloc(bytes); }
int main(void) {
  struct timespec begin, now;
  dmapp_init(NULL, NULL), clock_gettime(CLOCK_MONOTONIC, &begin);
  is_reading = 1;
  do clock_gettime(CLOCK_MONOTONIC, &now); while (now.tv_sec < begin.tv_sec + 2);
  is_reading = 0;
  return dmapp_finalize();
}
END
    gnisim cc -g app.c -o app; gnisim explore -n 2 --seed 1 --runs 4 ./app)");
}
