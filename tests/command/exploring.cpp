// What explore finds, shrinks and saves, and the stacks that it shows of a crash.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build;
using test::build_text;
using test::expect;

namespace {

// Only the first run is quick, and each fails.
std::string build_slow_to_shrink() {
  return build_text(R"(#include <sys/stat.h>
#include <unistd.h>
#include "gallery.h"
int main(void) {
  if (mkdir("first", 0700) != 0 && mkdir("replay", 0700) != 0 && mkdir("shrinking", 0700) == 0) pause();
  int64_t* words = start();
  dmapp_aadd_qw_nbi(words, heap, 0, 1);
  usleep(1);
  assert(words[0] == 1);
  return dmapp_gsync_wait() | dmapp_finalize();
})");
}

}  // namespace

TEST_CASE("explore passes a correct program, and shrinks the rules that it is given") {
  expect("gnisim explore -n 2 --runs 3 $examples/ugni_put; [ ! -e gnisim-failure.toml ]", 0, "3 runs passed");
  const auto ran = expect(
      R"(gnisim explore -n 2 --chip gemini --limit mdd=9 --seed 1 --fault 'drop p=30%' --fault 'error p=2%' --save 'my run.toml' $examples/stencil || echo $?
    grep -c from= 'my run.toml'; grep -c 'the halo exchange failed' 'my run.log' >/dev/null
    gnisim run --scenario 'my run.toml' --explain $examples/stencil)",
      1, "MISROUTED_PKT");
  CHECK(ran.out == "1\n1\n");
  INFO(ran.err);
  CHECK(ran.says("gets 'error'"));
  CHECK(ran.says("--scenario 'my run.toml'"));
  expect("gnisim explore -n 2 false", 1, "it needs no disturbance at all");
  expect("gnisim explore -n 2 ./none", 127);
}

TEST_CASE("explore tells who did what while a transfer was held, and the same on one core as on all") {
  const auto ran = expect(build("lock_before_data") + R"(for jobs in 1 3; do
      gnisim explore -n 3 --seed 1 --jobs $jobs --save $jobs.toml ./app || :; sed 1,2d $jobs.toml | md5sum
    done | uniq | wc -l)",
                          0, "it needs 1:\ngnisim:   lock_before_data.c:12: PE ");
  CHECK(ran.out == "1\n");
  CHECK(ran.says(" calls dmapp_get on PE 0 at lock_before_data.c:10, on the same memory\n"));
  CHECK(ran.says("then PE 0 crashes (Aborted) at main (lock_before_data.c:17)"));
}

TEST_CASE("explore never shrinks one failure to another") {
  const auto ran = expect(build_text(R"(#include <unistd.h>
#include "gallery.h"
int main(void) {
  int64_t* words = start();
  dmapp_aadd_qw_nbi(words, heap, 0, 1);
  dmapp_aadd_qw_nbi(words + 1, heap, 0, 1);
  sleep(1);
  assert("both" && words[0] + words[1] != 0);
  assert("one" && words[0] + words[1] == 2);
  return dmapp_gsync_wait() | dmapp_finalize();
})") + R"(gnisim explore -n 1 --runs 1 --fault 'delay 1h op=amo' ./app 2>story || :
    grep -c 'it needs 2:' story; gnisim run --scenario gnisim-failure.toml ./app)",
                          134, "\"both\"");
  CHECK(ran.out == "1\n");
}

TEST_CASE("explore knows a finding by its kind and its lines") {
  expect(build("source_reused") + "gnisim explore -n 2 --check ./app", 1,
         "--check finds source-changed at source_reused.c:10 and source_reused.c:13");
}

TEST_CASE("explore keeps to its budget, and leaves the best so far when it is interrupted") {
  const std::string explore =
      build_slow_to_shrink() + "gnisim explore -n 1 --jobs 1 --fault 'delay 1s op=amo' ";
  const std::string replay = "\ngnisim run --scenario gnisim-failure.toml ./app";
  expect(explore + "--budget 2s ./app || :" + replay, 134, "saved gnisim-failure.toml");
  // A script's background jobs ignore SIGINT.
  expect("set -m\n" + explore +
             "./app & job=$!; until_true '[ -d shrinking ]'; [ -s gnisim-failure.toml ]; kill -INT $job; "
             "wait $job || :" +
             replay,
         134, "interrupted before shrinking was done");
}

TEST_CASE("every run gets the same input, also from a pipe that stays open") {
  const std::string explore = "gnisim explore -n 1 --runs 5 sh -c ";
  expect("seq 100000 | " + explore + "'[ $(wc -l) = 100000 ]'", 0, "5 runs passed");
  expect("seq 3 >input; { read first; " + explore + "'[ $(wc -l) = 2 ]'; } <input", 0, "5 runs passed");
  expect("mkfifo input; exec 3<>input; echo 7 >&3; " + explore + "'read number; [ $number = 7 ]' <input", 0,
         "5 runs passed");
  expect("yes | " + explore + "'read word'", 0, "5 runs passed");
}

TEST_CASE("explore keeps only the end of the output") {
  const auto ran = expect(
      "gnisim explore -n 1 sh -c 'head -c 100M /dev/zero; echo last; false' 2>/dev/null || :; wc -c "
      "<gnisim-failure.log; tail -2 gnisim-failure.log | grep -ac last");
  CHECK(ran.out == "8388608\n1\n");
}

TEST_CASE("runs that get in each other's way are made one at a time") {
  // The first run waits for the second, which then finds the lock taken.
  expect(
      "gnisim explore -n 1 --runs 3 --jobs 2 sh -c 'exec 9>lock; flock -n 9 || { touch met; exit 1; }; until "
      "[ -e met ]; "
      "do sleep 0.02; done'",
      0, "3 runs passed");
}

TEST_CASE("a program that is slow, or polls for long, is not hung") {
  expect("gnisim explore -n 2 --runs 2 $programs/polls sleep static", 0, "2 runs passed");
  expect("gnisim explore -n 2 --runs 2 $programs/turns long_computation", 0, "2 runs passed");
}

TEST_CASE("explore finds and shrinks a hang in a spin that counts") {
  expect(build_text(R"(#include "gallery.h"
int main(void) {
  volatile int64_t* words = start();
  int64_t values[2] = {0, 1};
  for (int put = 0; job.pe == 0 && put < 2; ++put) dmapp_put_nbi((void*)words, heap, 1, &values[put], 1, DMAPP_QW);
  dmapp_gsync_wait();
  PMI_Barrier();
  for (volatile long spins = 0; job.pe == 1 && words[0] != 1;) spins = spins + 1;
  return dmapp_finalize();
})") + "gnisim explore -n 2 --seed 4 --budget 1h ./app || :; gnisim run --scenario gnisim-failure.toml ./app",
         124, "it needs 1:\ngnisim:   app.c:5: PE 0's put number 1");
}

TEST_CASE("explore works in real time") {
  expect(build("barrier_for_sync") +
             "gnisim explore -n 2 --real-time --seed 1 --fault 'delay 2ms op=put' --budget 5s ./app",
         1, "which runs in real time");
}

TEST_CASE("a crash under MPI shows its stack", "[unsanitized]") {
  const std::string mpi = GENERATE("openmpi", "mpich");
  const auto ran = expect("export GNISIM_MPI=" + mpi + '\n' + build_text(R"(#include <mpi.h>
#include "gallery.h"
int main(void) {
  MPI_Init(NULL, NULL);
  if (start() != NULL && job.pe == 1) abort();
  return dmapp_finalize() | MPI_Finalize();
})") + "unset GNISIM_MPI; gnisim explore -n 2 ./app",
                          1, "PE 1 crashes (Aborted) at main (app.c:5)");
  CHECK(ran.says("| gnisim: PE 1: Aborted"));
  CHECK_FALSE(ran.says("End of error message"));
}

TEST_CASE("a crash ends the job although a thread did not stop to have its stack taken") {
  // No tracer can stop a thread that waits in vfork.
  expect(build_text(R"(#include <pthread.h>
#include <unistd.h>
#include "gallery.h"
static volatile int is_waiting;
static void* wait_in_vfork(void* nothing) {
  if (vfork() == 0) for (is_waiting = 1;;) pause();
  return nothing;
}
int main(void) {
  start();
  pthread_t thread;
  pthread_create(&thread, NULL, wait_in_vfork, NULL);
  while (!is_waiting) usleep(1000);
  abort();
})") + "gnisim run -n 1 --check ./app",
         134, "at main (app.c:14)");
}

TEST_CASE("a failure that comes back by other steps is not called a replay") {
  const auto ran = expect(build_text(R"(#include <sys/stat.h>
#include "gallery.h"
int main(void) {
  start();
  if (mkdir("first", 0700) != 0) PMI_Barrier(), PMI_Barrier();
  abort();
})") + "gnisim explore -n 1 --jobs 1 ./app",
                          1, "which has failed again, but by other steps");
  CHECK_FALSE(ran.says("replays the failure"));
}
