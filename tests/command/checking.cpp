// --check, --chaos and explore. The gallery has a program for each finding.
#include "tests/command/expect.hpp"

using test::expect;

namespace {

std::string build(const std::string& name, const std::string& flags = "") {
  return "gnisim cc -g " + flags + " $SOURCE/docs/examples/gallery/" + name + ".c -o app\n";
}

}  // namespace

TEST_CASE("each bug of the gallery is found at its lines, and no mended twin fails", "[unsanitized]") {
  expect("$SOURCE/tools/gallery --seeds 2 --repeats 2 --seed 1");
}

TEST_CASE("the examples are clean under --check and --chaos") {
  for (const char* example : {"stencil", "random_access", "ugni_put"})
    CHECK(expect("gnisim run -n 4 --check --chaos --seed 1 $examples/" + std::string(example) + " 200")
              .err.empty());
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
  expect(build("early_read", "-fsanitize=address") + held + "./app", 1, "early_read.c:10");
  for (const char* options : {"", "--check --chaos --seed 1"}) {
    const std::string run = "XT_SYMMETRIC_HEAP_SIZE=1M gnisim run -n 2 " + std::string(options);
    CHECK(expect(build("get_outlives_barrier", "-DMENDED") + run + " valgrind -q --leak-check=full ./app")
              .err.empty());
    CHECK(expect(build("fma_passes_bte", "-DMENDED") + run + " valgrind -q ./app").err.empty());
    CHECK(expect(build("get_outlives_barrier", "-DMENDED -fsanitize=address") + run + " ./app").err.empty());
  }
}

TEST_CASE("explore passes a correct program, and shrinks the rules that it is given") {
  expect("gnisim explore -n 2 --runs 3 $examples/ugni_put; [ ! -e gnisim-failure.toml ]", 0, "3 runs passed");
  const auto ran = expect(
      R"(gnisim explore -n 2 --chip gemini --limit mdd=9 --seed 1 --fault 'drop p=30%' --fault 'error p=2%' --save 'my run.toml' $examples/stencil || echo $?
    grep -c from= 'my run.toml'; grep -c 'the halo exchange failed' 'my run.log' >/dev/null
    gnisim run --scenario 'my run.toml' --explain $examples/stencil)",
      1, "MISROUTED_PKT");
  CHECK((ran.out == "1\n1\n" && ran.says("gets 'error'") && ran.says("--scenario 'my run.toml'")));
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

TEST_CASE("explore works on a program with MPI") {
  expect(R"(cat >app.c <<'END'
#include <mpi.h>
#include "gallery.h"
int main(void) {
  MPI_Init(NULL, NULL);
  int64_t* words = start();
  int64_t one = 1;
  dmapp_put_nbi(words, heap, 1 - job.pe, &one, 1, DMAPP_QW);
  MPI_Barrier(MPI_COMM_WORLD);
  assert(words[0] == 1);
  return dmapp_finalize() | MPI_Finalize();
}
END
    GNISIM_MPI=mpich gnisim cc -g -I$SOURCE/docs/examples/gallery app.c -o app
    gnisim explore -n 2 --seed 1 ./app)",
         1, "gnisim:   app.c:7: ");
}

TEST_CASE("under --check a crash shows its stack", "[unsanitized]") {
  expect("gnisim run -n 2 --check $programs/stream 1 crash", 139, "at main (stream.c:");
}
