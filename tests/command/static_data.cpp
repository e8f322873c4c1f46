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
#include "mappable.h"
long small_zeroed, small_set = 1, large_zeroed[1 << 17], large_set[1 << 17] = {[70000] = 1};
static _Atomic int is_done;
static void* allocate(void* unused) {
  while (!is_done) free(malloc(5000)), usleep(100);
  return unused;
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
  if (job.pe == 0) printf("%d\n", is_static_data_mappable());
  return dmapp_finalize();
})";

std::string build_program(const std::string& name, const std::string& flags = "") {
  return "gnisim cc -g -Wall -Wextra -Werror -I$SOURCE/docs/examples/gallery $SOURCE/tests/programs/" + name +
         ".c -o app " + flags + '\n';
}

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
    gcc -static -I$BUILD/sdk/include -I$SOURCE/docs/examples/gallery -I$SOURCE/tests/programs app.c -L$BUILD/sdk/lib -ldmapp -lpmi -lugni -lstdc++ -lm -o app
    gnisim run -n 2 ./app)")
            .out == "0\n0\n");
}

TEST_CASE("a child that runs no fork handlers has its own static data too", "[unsanitized]") {
  for (const char* flags : {"-DCLONE", "-UCLONE", "-UCLONE -static"}) {
    const auto ran = expect(build_text(R"(#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include "gallery.h"
char stack[1 << 16];
volatile int word = 1;
int change(void* unused) { return word++ != 1 || unused != NULL; }
int main(void) {
  int status = -1;
  start();
#ifdef CLONE
  clone(change, stack + sizeof stack, SIGCHLD, NULL);
#else
  if (_Fork() == 0) _exit(change(NULL));
#endif
  wait(&status);
  printf("%d %d\n", status, word);
  return dmapp_finalize();
})",
                                       flags) +
                            "gnisim run -n 1 ./app");
    CHECK(ran.out == "0 1\n");
  }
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

TEST_CASE("a fork is safe on a signal stack or a context in mappable memory", "[unsanitized]") {
  for (const char* flags : {"", "-static"}) {
    CHECK(expect(build_program("fork_on_stack", flags) + R"(for place in static heap; do
      for kind in signal context; do gnisim run -n 1 ./app $place $kind; done; done)")
              .out == "1\n1\n1\n1\n");
  }
}

TEST_CASE("a fork is safe among threads whose stacks lie in static data or the heap", "[unsanitized]") {
  const std::string run = "for place in static heap; do gnisim run -n 1 ./app $place thread; done";
  CHECK(expect(build_program("fork_on_stack", "-DWITH_THREADS") + run).out == "0\n0\n");
  CHECK(expect(build_program("fork_on_stack", "-DWITH_THREADS -static") + run).out == "1\n1\n");
}

TEST_CASE("a forked child has all of a large array, and of a sparse one", "[unsanitized]") {
  expect(build_text(R"(#include <sys/wait.h>
#include <unistd.h>
#include "gallery.h"
enum { words = 1 << 20 };
long dense[words], sparse[words];
int main(void) {
  int status = 0;
  start();
  for (long at = 0; at < words; ++at) dense[at] = at;
  for (long at = 0; at < words; at += 300000) sparse[at] = at;
  if (fork() == 0) {
    for (long at = 0; at < words; ++at) status |= dense[at]++ != at || sparse[at]++ != (at % 300000 ? 0 : at);
    _exit(status);
  }
  wait(&status);
  return status != 0 || dense[words / 2] != words / 2 || sparse[words / 2] != 0 || dmapp_finalize();
})") + "gnisim run -n 1 ./app; gnisim run -n 1 valgrind -q --error-exitcode=9 ./app");
}

TEST_CASE("static data that the program has changed, or that is in use at a dlopen, stays as it is",
          "[unsanitized]") {
  const auto ran = expect(build_program("changed_pages", "-Wl,--no-as-needed -lugni") + R"(
    for change in none file guard code; do ./app $change; done
    gcc $SOURCE/tests/programs/changed_pages.c -o app
    for change in none file guard code; do ./app $change $BUILD/sdk/lib/libugni.so; done)");
  CHECK(ran.out == "1\nrw-s 0\n---p 0\nrwxp 0\n0\nrw-s 0\n---p 0\nrwxp 0\n");
}

TEST_CASE("madvise does to static data what it does without gnisim", "[unsanitized]") {
  const std::string plain = expect("gcc $SOURCE/tests/programs/advice.c -o app; ./app").out;
  REQUIRE(plain.ends_with("\n0\n"));
  for (const char* flags : {"", "-pie", "-static"})
    CHECK(expect(build_program("advice", flags) + "./app").out == plain.substr(0, plain.size() - 2) + "1\n");
  CHECK(expect(build_program("advice", "-Wl,--no-as-needed -lc -lugni") + "./app").out == plain);
}

TEST_CASE("a static Fortran program ends well", "[unsanitized]") {
  if (!test::has("command -v gfortran", "gfortran")) return;
  CHECK(expect(R"sh(cat >app.f90 <<'END'
use iso_c_binding
interface
  integer(c_int) function dmapp_init(asked, given) bind(c)
    import
    type(c_ptr), value :: asked, given
  end
end interface
print '(i0)', dmapp_init(c_null_ptr, c_null_ptr)
end
END
    gnisim ftn -static app.f90 -o app; gnisim run -n 1 ./app)sh")
            .out == "0\n");
}

TEST_CASE("Valgrind's leak check reads the heap where it is in use, and only there", "[unsanitized]") {
  const auto ran = expect(build_text(R"(#include <unistd.h>
#include "gallery.h"
int main(int count, char** words) {
  *(void**)start() = malloc(12345);
  dmapp_put(&job, &job.data_seg, 0, &job, 1, DMAPP_BYTE);
  if (count > 1) _exit(0);
  return 0;
})") + R"(for end in '' _exit; do
      gnisim run -n 1 valgrind -v --leak-check=full --show-leak-kinds=all --log-file=log ./app $end
      grep -c '12,345 bytes in 1 blocks are still reachable' log
      [ $(sed -n 's/.*Checked \(.*\) bytes/\1/p' log | tr -d ,) -lt 100000000 ]
    done)");
  CHECK(ran.out == "1\n1\n");
}

TEST_CASE("registration without a free descriptor names the limit", "[unsanitized]") {
  expect(build_text(R"(#include <unistd.h>
#include "gallery.h"
int main(void) {
  dmapp_seg_desc_t segment;
  start();
  while (dup(1) >= 0) continue;
  return dmapp_mem_register(malloc(99), 99, &segment) != DMAPP_RC_RESOURCE_ERROR;
})") + "ulimit -Sn 256; gnisim run -n 1 --explain ./app",
         0, "raise the limit with ulimit -n");
}

TEST_CASE("repeated explanations are counted once, however the program ends") {
  const auto ran = expect(build_text(R"(#include <unistd.h>
#include "gallery.h"
int main(int count, char** words) {
  void (*ends[])(int) = {exit, _exit, _Exit, quick_exit};
  int64_t* block = start();
  for (int round = 0; round < 1000; ++round) {
    dmapp_put(block, &job.sheap_seg, 7, block, 1, DMAPP_QW);
    if (round == 500 && vfork() == 0) _exit(0);
  }
  dmapp_finalize();
  ends[atoi(words[1])](0);
})") + "for end in 0 1 2 3; do gnisim run -n 1 --explain ./app $end 2>&1 | grep -o '[0-9]* times in all'; "
       "done");
  CHECK(ran.out == "1000 times in all\n1000 times in all\n1000 times in all\n1000 times in all\n");
}
