// Runs that must not pass, and runs that must.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build_text;
using test::expect;

TEST_CASE("an abort fails the job, whatever its code becomes as an exit status") {
  const auto ran = expect(build_text(R"(#include <pmi.h>
#include <stdlib.h>
int main(int count, char** words) { return PMI_Abort(atoi(words[1]), "enough"); })") +
                          "for code in 256 -512 257 7; do gnisim run -n 2 ./app $code || echo $?; ./app "
                          "$code || echo $?; done | xargs");
  CHECK(ran.out == "1 1 1 1 1 1 7 7\n");
}

TEST_CASE("a run without a launcher is judged however the program ends", "[unsanitized]") {
  const std::string text = R"(#include <stdlib.h>
#include <unistd.h>
#include "gallery.h"
int main(int count, char** words) {
  int64_t* heap = start();
  if (vfork() == 0) _exit(0);
  dmapp_aadd_qw((char*)heap + 1, &job.sheap_seg, 0, 1);
  void (*ends[])(int) = {exit, _exit, _Exit, quick_exit};
  ends[atoi(words[1])](atoi(words[2]));
})";
  for (const char* flags : {"", "-static"}) {
    const auto ran = expect(build_text(text, flags) + R"(for end in '0 0' '1 0' '2 0' '3 0' '0 256' '1 3'; do
      GNISIM_OPTIONS=--check ./app $end || echo $?; done | xargs; ./app 1 0)");
    CHECK(ran.out == "66 66 66 66 66 3\n");
  }
}

TEST_CASE("only one process of a PE counts in a barrier, until it finalizes") {
  const auto ran = expect(build_text(R"(#include <assert.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int count, char** words) {
  int rank, all[2];
  PMI_Init(NULL);
  PMI_Get_rank(&rank);
  if (count > 1) return PMI_Barrier() != PMI_SUCCESS && PMI_Allgather(&rank, all, sizeof rank) != PMI_SUCCESS;
  assert(rank != 0 || system("./app child") != 0);
  assert(PMI_Allgather(&rank, all, sizeof rank) == PMI_SUCCESS && all[1] == 1);
  PMI_Finalize();
  return system("./app child") != 0;
})") + "gnisim run -n 2 ./app",
                          0, "a second process of this PE has entered the barrier");
}

TEST_CASE("explore passes a correct program whose disturbances make a long reply") {
  expect("gnisim explore -n 2 --seed 3 --runs 1 --fault 'delay 1us jitter=200us' $programs/stream 8000", 0,
         "1 run passed");
}

TEST_CASE("explore does not shrink an error of gnisim's own") {
  expect(
      R"(gnisim explore -n 1 sh -c 'kill -KILL $(pgrep -P $PPID gnisim-daemon); exec sleep 60' || echo $? >status
    [ $(cat status) = 125 -a ! -e gnisim-failure.toml ])",
      0, "gnisim's own error");
}

TEST_CASE("a program with an MPI of its own on top of PMI is no MPI program") {
  expect(build_text(R"(#include <pmi.h>
int PMPI_Init(int* count, char*** words) { return PMI_Init(count); }
int main(int count, char** words) { return PMPI_Init(&count, &words) | PMI_Barrier() | PMI_Finalize(); })",
                    "-rdynamic") +
         "aprun -q -n 2 ./app");
}

TEST_CASE("a stored scenario keeps its list of sizes, where a command line is asked which it means") {
  expect("gnisim run -n 1 --fault 'error size=8,192' true", 125, "for a list write '8B,192'");
  expect(R"(printf 'version = 1\nrules = ["drop op=put Size = 8,192 expect=1-"]' >s.toml
    gnisim run -n 2 --scenario s.toml $programs/stream 3)",
         0, "s.toml:2: the rule is read as");
}
