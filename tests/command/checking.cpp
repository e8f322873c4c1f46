// --check and --chaos. The gallery has a program for each finding.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build;
using test::expect;

TEST_CASE("each bug of the gallery is found at its lines, and no mended twin fails", "[unsanitized]") {
  expect("$SOURCE/tools/gallery --seeds 4 --repeats 2 --seed 1 --budget 1h gallery");
}

TEST_CASE("explore finds planted bugs of each kind, and passes the programs without them", "[unsanitized]") {
  expect(
      "$SOURCE/tools/gallery --seeds 4 --repeats 2 --seed 1 --budget 1h queue queue-3 queue-4 pool pool-6 "
      "pool-7 halo "
      "halo-10");
}

TEST_CASE("the examples are clean under --check and --chaos") {
  for (const char* example : {"stencil", "random_access", "ugni_put"})
    CHECK(expect("gnisim run -n 4 --check --chaos --seed 1 $examples/" + std::string(example) + " 200")
              .err.empty());
}

TEST_CASE("a reader that gives a lock back and takes it again does not starve a writer") {
  const std::string options =
      GENERATE("--check", "--check --real-time", "--deterministic --seed 1", "--calm --seed 1");
  expect(test::build_text(R"(#include <time.h>
#include "gallery.h"
int main(void) {
  int64_t* words = start();
  int64_t old = 1, is_written = 0;
  for (int round = 0; job.pe == 0 && !is_written && time(NULL) != 0; ++round) {
    dmapp_afadd_qw(&old, words, heap, 1, 2);
    if (round == 100) PMI_Barrier();
    dmapp_get_nbi(&is_written, words + 1, heap, 1, 1, DMAPP_QW);
    dmapp_gsync_wait();
    dmapp_aadd_qw_nbi(words, heap, 1, -2);
  }
  if (job.pe == 1) PMI_Barrier();
  while (job.pe == 1 && old != 0) dmapp_acswap_qw(&old, words, heap, 1, 0, 1);
  words[1] = 1;
  return dmapp_gsync_wait() | dmapp_finalize();
})") + "gnisim run -n 2 " +
         options + " ./app");
}

TEST_CASE("findings come as JSON too, and fail a job that has no launcher") {
  const auto ran = expect(build("shared_old_value") +
                          R"(GNISIM_OPTIONS='--findings found-%j.json' mpirun.mpich -n 2 ./app || echo $?
    python3 -c 'import json, sys; all = json.load(sys.stdin); [one] = all["findings"]
print(all["version"], one["kind"], one["count"], one["pes"], one["memory"]["bytes"], one["sides"][1]["stack"][0]["function"])' <found-[0-9]*.json)");
  CHECK(ran.out == "66\n1 destination-shared 2 [0, 1] 8 main\n");
  expect("gnisim run -n 1 --findings none/f.json true", 125, "cannot write 'none/f.json'");
}

TEST_CASE("Valgrind and AddressSanitizer see an early read at its line, and nothing of ours",
          "[unsanitized]") {
  // Valgrind can take longer over one line than --check holds a get.
  const std::string held = "XT_SYMMETRIC_HEAP_SIZE=1M gnisim run -n 2 --check --fault 'delay 1h op=get' ";
  expect(build("early_read") + held + "valgrind -q ./app", 134, "main (early_read.c:10)");
  expect(build("early_read", "-fsanitize=address") + "ASAN_OPTIONS=abort_on_error=0 " + held + "./app", 1,
         "early_read.c:10");
  for (const char* options : {"", "--check", "--check --chaos --seed 1 --real-time"}) {
    const std::string run = "XT_SYMMETRIC_HEAP_SIZE=1M gnisim run -n 2 " + std::string(options);
    CHECK(expect(build("get_outlives_barrier", "-DMENDED") + run + " valgrind -q --leak-check=full ./app")
              .err.empty());
    CHECK(expect(build("fma_passes_bte", "-DMENDED") + run + " valgrind -q ./app").err.empty());
    CHECK(expect(build("get_outlives_barrier", "-DMENDED -fsanitize=address") + run + " ./app").err.empty());
  }
}

TEST_CASE("under --check a crash shows its stack", "[unsanitized]") {
  expect("gnisim run -n 2 --check $programs/stream 1 crash", 139, "at main (stream.c:");
}
