// Static data as mappable memory, in every kind of executable.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build_text;
using test::expect;

namespace {

// Puts to static data of each kind, and forks beside a busy thread. PE 0 prints whether the data was
// mappable.
constexpr const char* program = R"(#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include "gallery.h"
long small_zeroed, small_set = 1, large_zeroed[1 << 17], large_set[1 << 17] = {[70000] = 1};
static _Atomic int is_done;
static void* allocate(void* unused) {
  while (!is_done) free(malloc(5000)), usleep(100);
  return unused;
}
static int is_mappable(void) {
  char line[512];
  int found = 0;
  for (FILE* maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps) != NULL || (fclose(maps), 0);)
    found |= strstr(line, "gnisim-static-data") != NULL;
  return found;
}
int main(void) {
  long* words[] = {&small_zeroed, &small_set, &large_zeroed[100000], &large_set[100000]};
  long value = 5;
  int status = 0;
  pthread_t thread;
  start();
  for (int word = 0; word < 4; ++word) assert(dmapp_put(words[word], &job.data_seg, 1 - job.pe, &value, 1, DMAPP_QW) == 0);
  PMI_Barrier();
  pthread_create(&thread, NULL, allocate, NULL);
  for (int round = 0; round < 5; ++round) {
    if (fork() == 0) {
      for (int word = 0; word < 4; ++word) status |= (*words[word])++ != 5;
      _exit(status || large_set[70000] != 1);
    }
    assert(wait(&status) > 0 && status == 0);
  }
  is_done = 1;
  pthread_join(thread, NULL);
  if (job.pe == 0) printf("%d\n", is_mappable());
  return dmapp_finalize();
})";

}  // namespace

TEST_CASE("static data is mappable however the program is linked, and a child has its own", "[unsanitized]") {
  for (const char* flags : {"", "-pie", "-mcmodel=medium", "-static", "-static-pie",
                            "-static -mcmodel=medium", "-Wl,-z,norelro", "-fsanitize=address"}) {
    if (std::string_view(flags).ends_with("medium") && !test::has("[ $(uname -m) = x86_64 ]", "x86-64"))
      continue;
    CHECK(expect(build_text(program, flags) + "ASAN_OPTIONS=detect_leaks=0 gnisim run -n 2 ./app").out ==
          "1\n");
  }
}

TEST_CASE("static data works under Valgrind and gdb", "[unsanitized]") {
  const auto ran = expect(build_text(program) + R"(export XT_SYMMETRIC_HEAP_SIZE=16M
    gnisim run -n 2 valgrind -q --error-exitcode=9 ./app
    printf 'break dmapp_finalize\nrun\nprint small_set\ncontinue\n' | gnisim run -n 2 --gdb 1 ./app | grep -o '$1 = 5')");
  CHECK(ran.out == "1\n$1 = 5\n");
}

TEST_CASE("static data stays private where a fork could not be made safe", "[unsanitized]") {
  CHECK(expect(build_text(program, "-fsanitize=address -static-libasan") +
               R"(ASAN_OPTIONS=detect_leaks=0 gnisim run -n 2 ./app
    gcc -static -I$BUILD/sdk/include -I$SOURCE/docs/examples/gallery app.c -L$BUILD/sdk/lib -ldmapp -lpmi -lugni -lstdc++ -lm -o app
    gnisim run -n 2 ./app)")
            .out == "0\n0\n");
}

TEST_CASE("untouched static data costs no memory, at the start or in system()", "[unsanitized]") {
  const auto ran = expect(build_text(R"(#include <stdlib.h>
#include "gallery.h"
char untouched[1 << 30];
int main(void) {
  start();
  return system("for fd in /proc/$PPID/fd/*; do case $(readlink $fd) in *static-data*) stat -Lc %b $fd;; esac; done") | dmapp_finalize();
})") + "gnisim run -n 1 ./app");
  CHECK(std::stoi(ran.out) < 1024);
}

TEST_CASE("a program that closes all descriptors before it starts still forks, and is reached",
          "[unsanitized]") {
  const std::string early =
      "#define _GNU_SOURCE\n#include <unistd.h>\n"
      "__attribute__((constructor)) static void tidy(void) { closefrom(3); }\n";
  expect(build_text(early + program) + "gnisim run -n 2 ./app");
}

TEST_CASE("a static address is the same in every PE, unless the program asks to be position-independent",
          "[unsanitized]") {
  const auto ran = expect(build_text(R"(#include <stdio.h>
int main(void) { return printf("%p\n", (void*)main) < 0; })") +
                          R"(gnisim run -n 3 ./app | sort -u | wc -l
    gnisim cc -pie app.c -o app; gnisim cc -shared -fPIC app.c -o library.so; readelf -h app library.so | grep -c DYN)");
  CHECK(ran.out == "1\n2\n");
}

TEST_CASE("16 PEs run with the largest heaps", "[unsanitized]") {
  if (!test::has("[ $(uname -m) = x86_64 ]", "47 bits of address space")) return;
  expect(
      "export XT_SYMMETRIC_HEAP_SIZE=8T; for driver in -- --no-bypass; do gnisim run -n 16 $driver "
      "$examples/random_access 200; done");
}
