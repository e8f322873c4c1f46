// What the C and C++ runtimes and the heaps do on a program's behalf, as the checker sees it.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build_text;
using test::expect;

TEST_CASE("signal handlers, the destructors of keys and doacross loops raise no alarm", "[unsanitized]") {
  const std::string compiler = GENERATE("gcc", "clang");
  const auto ran = expect("export GNISIM_CC=" + compiler + '\n' +
                          build_text(R"(#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include "gallery.h"
static int64_t *words, own[8][BLOCK];
static volatile sig_atomic_t ticks;
static pthread_key_t key;
static void tick(int unused) { ++ticks; }
static void fetch(void* block) { dmapp_get(block, words, heap, 0, BLOCK, DMAPP_QW); }
static void* keep(void* block) { return pthread_setspecific(key, block), block; }
int main(void) {
  words = start();
  pthread_t thread;
  pthread_key_create(&key, fetch), pthread_create(&thread, NULL, keep, own[0]), pthread_join(thread, NULL);
#pragma omp parallel for ordered(1) schedule(static, 1) num_threads(3)
  for (int step = 1; step < 8; ++step) {
#pragma omp ordered depend(sink : step - 1)
    fill(own[step - 1], step), fetch(own[step]);
#pragma omp ordered depend(source)
  }
  signal(SIGPROF, tick), setitimer(ITIMER_PROF, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  while (ticks < 20) fill(own[0], 1), dmapp_put(words, heap, 0, own[0], BLOCK, DMAPP_QW);
  return dmapp_finalize();
})",
                                     "-O1 -fopenmp -fsanitize=rma") +
                          "gnisim run -n 1 --check ./app");
  CHECK(ran.err.empty());
}

TEST_CASE("delete and the calls that move data count as accesses, and a static is made once",
          "[unsanitized]") {
  const std::string compiler = GENERATE("g++", "clang++");
  const auto ran = expect(R"(cat >app.cpp <<'END'
#include <dmapp.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <thread>
#include <vector>
dmapp_jobinfo_t job;
long *words, buffers[4][64];
void put(long* from, int slot) { dmapp_put_nbi(words + 64 * slot, &job.sheap_seg, 0, from + 8, 32, DMAPP_QW); }
void get(long* to) { dmapp_get_nbi(to, words + 512, &job.sheap_seg, 0, 64, DMAPP_QW); }
struct Table { long cells[64]; Table() { usleep(1000), dmapp_get(cells, words + 512, &job.sheap_seg, 0, 64, DMAPP_QW); } };
void look(long* cell) { static Table table; *cell = table.cells[1]; }
int main() {
  dmapp_init(nullptr, nullptr), dmapp_get_jobinfo(&job);
  words = static_cast<long*>(dmapp_sheap_malloc(8 * 1024));
  std::thread first(look, &buffers[0][0]), second(look, &buffers[0][1]);
  first.join(), second.join();
  int pair[2], file = open("/dev/zero", O_RDWR), moved = socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  long* array = new long[64]();
  put(array, 0), delete[] array;
  { std::vector<long> vector(64); put(vector.data(), 1); }
  put(buffers[0], 2), moved += pread(file, buffers[0], 512, 0);
  get(buffers[1]), moved += pwrite(file, buffers[1], 512, 0);
  get(buffers[2]), moved += send(pair[0], buffers[2], 512, 0);
  put(buffers[3], 3), moved += recv(pair[1], buffers[3], 512, 0);
  return dmapp_gsync_wait() | dmapp_finalize() | (moved != 2048);
}
END
GNISIM_CXX=)" + compiler + " gnisim c++ -g -O2 -fsanitize=rma app.cpp -o app; gnisim run -n 1 --check ./app",
                          66, "found 6 errors");
  for (const int line : {20, 21, 22, 23, 24, 25}) CHECK(ran.says("(app.cpp:" + std::to_string(line) + ')'));
}

TEST_CASE("a transfer before, far behind or into an earlier life of a block of the heap is found") {
  const std::string program = build_text(R"(#include <unistd.h>
#include "gallery.h"
int main(int count, char** how) {
  int64_t *words = start(), *block = dmapp_sheap_malloc(640);
  block = dmapp_sheap_realloc(block, 64);
  PMI_Barrier();
  if (job.pe == atoi(how[2])) usleep(9999);
  if (job.pe == 0) dmapp_put(block + atoi(how[1]), heap, 1, words, 4, DMAPP_QW);
  if (count > 3) dmapp_sheap_free(block), dmapp_sheap_malloc(64);
  return dmapp_finalize();
})") + "gnisim run -n 2 --check ./app ";
  const std::string how = GENERATE("-1 0", "20 0", "0 0 freed");
  CHECK(expect(program + "4 0").err.empty());
  expect(program + how, 66, "at main (app.c:8)");
}

TEST_CASE("freeing registered memory races with a transfer to it, in either order", "[unsanitized]") {
  const std::string late = GENERATE("0", "1");
  expect(build_text(R"(#include <unistd.h>
#include "gallery.h"
int main(int count, char** late) {
  int64_t *words = start(), *exposed = calloc(BLOCK, 8);
  if (job.pe == 1) dmapp_mem_register(exposed, 8 * BLOCK, (dmapp_seg_desc_t*)words);
  PMI_Barrier();
  dmapp_seg_desc_t segment;
  dmapp_get(&segment, words, heap, 1, sizeof segment, DMAPP_BYTE);
  if (job.pe == atoi(late[1])) usleep(9999);
  if (job.pe == 0) dmapp_get(words, segment.addr, &segment, 1, BLOCK, DMAPP_QW);
  if (job.pe == 1) free(exposed);
  return dmapp_finalize();
})",
                    "-fsanitize=rma") +
             "gnisim run -n 2 --check ./app " + late,
         66, "at main (app.c:11)");
}
