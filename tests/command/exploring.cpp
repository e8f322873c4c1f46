// What explore finds, shrinks and saves, and the stacks that it shows of a crash.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build;
using test::build_text;
using test::expect;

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

TEST_CASE("explore saves a scenario that fails whichever PE comes first") {
  const auto ran = expect(build("lock_before_data") + R"(gnisim explore -n 3 --seed 1 ./app || :
    for late in 0 1 2; do
      gnisim run --scenario gnisim-failure.toml --fault "delay 200ms from=$late nth=1" ./app || echo $?
    done)",
                          0, "each PE's put number 1");
  CHECK(ran.out == "134\n134\n134\n");
}

TEST_CASE("explore does not blame a hold when it was the way through the daemon that made a put late") {
  const std::string built = build_text(R"(#include "gallery.h"
int main(void) {
  int64_t* words = start();
  int64_t one = 1;
  dmapp_put(words, heap, 0, &one, 1, DMAPP_QW);
  dmapp_put_nbi(words + 1, heap, 0, &one, 1, DMAPP_QW);
  assert(words[1] == 1);
  return dmapp_gsync_wait() | dmapp_finalize();
})");
  // This seed does not hold the second put's data, and neither does the rule.
  for (const char* rule : {"", "--fault 'delay 5ms holds=completion at=app.c:6'"}) {
    expect(built + "gnisim explore -n 1 --seed 7 " + rule + " ./app", 1,
           "it needs 1:\ngnisim:   app.c:6: PE 0's put number 1 to PE 0 is held for");
  }
}

TEST_CASE("explore drops a long hold if a short one is enough once it has grown") {
  // The second put may be 200 ms late, unless the first was slow.
  expect(build_text(R"(#include <unistd.h>
#include "gallery.h"
int main(void) {
  int64_t* words = start();
  int64_t one = 1;
  dmapp_put_nbi(words, heap, 0, &one, 1, DMAPP_QW);
  for (int waits = 0; waits < 5 && words[0] == 0; ++waits) usleep(10000);
  dmapp_put_nbi(words + 1, heap, 0, &one, 1, DMAPP_QW);
  for (int waits = 0; waits < 20 && words[0] == 1 && words[1] == 0; ++waits) usleep(10000);
  assert(words[1] == 1);
  return dmapp_gsync_wait() | dmapp_finalize();
})") + "gnisim explore -n 1 --seed 1 --fault 'delay 2s at=app.c:6' --fault 'delay 40ms at=app.c:8' ./app",
         1, "it needs 1:\ngnisim:   app.c:8: ");
}

TEST_CASE("explore shrinks a failure in which the host added to a short hold") {
  // The host's part is played by the first run, which alone makes the folder.
  expect(build_text(R"(#include <sys/stat.h>
#include "gallery.h"
#include "now_ms.h"
int main(void) {
  int64_t* words = start();
  int64_t one = 1;
  const long posted = now_ms() - (mkdir("once", 0700) == 0 ? 40 : 0);
  dmapp_put(words, heap, 0, &one, 1, DMAPP_QW);
  assert(now_ms() - posted < 40);
  return dmapp_finalize();
})") + "gnisim explore -n 1 --seed 5 --runs 1 --fault 'delay 1ms at=app.c:8' ./app",
         1, ", it needs ");
}

TEST_CASE("explore works on a program with MPI") {
  expect("export GNISIM_MPI=mpich\n" + build_text(R"(#include <mpi.h>
#include "gallery.h"
int main(void) {
  MPI_Init(NULL, NULL);
  int64_t* words = start();
  int64_t one = 1;
  dmapp_put_nbi(words, heap, 1 - job.pe, &one, 1, DMAPP_QW);
  MPI_Barrier(MPI_COMM_WORLD);
  assert(words[0] == 1);
  return dmapp_finalize() | MPI_Finalize();
})") + "unset GNISIM_MPI; gnisim explore -n 2 --seed 1 ./app",
         1, "gnisim:   app.c:7: ");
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
