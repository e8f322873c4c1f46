// What becomes of a job's output, and of the user's files and descriptors.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build_text;
using test::expect;

TEST_CASE("tagged output that cannot be written fails the run, unless nobody was to read it") {
  expect("gnisim run -n 2 --tag-output echo result >/dev/full", 125, "No space left on device");
  expect("aprun -q -T -n 2 echo result >/dev/full", 125, "No space left on device");
  expect("gnisim run -n 2 --tag-output echo result >&-");
  CHECK(expect("gnisim run -n 2 --tag-output yes | head -1 | cut -c5-").out == "y\n");
}

TEST_CASE("tagged output arrives whole, through a non-blocking pipe, from a long line, and after the PEs") {
  CHECK(expect(R"(python3 - <<'END'
import os, subprocess, time
source, sink = os.pipe()
os.set_blocking(sink, False)
job = subprocess.Popen("gnisim run -n 3 --tag-output seq 200000".split(), stdout=sink)
os.close(sink)
time.sleep(0.3)
lines = os.fdopen(source).read().splitlines()
print(len(lines), len(set(lines)), job.wait())
END)")
            .out == "600000 600000 0\n");
  CHECK(
      expect(
          R"(gnisim run -n 2 --tag-output sh -c 'head -c 300000 /dev/zero | tr "\0" x; echo' 2>&1 | awk '{ print length }')")
          .out == "300004\n300004\n");
  CHECK(expect(
            R"(gnisim run -n 1 --tag-output sh -c 'head -c 40000000 /dev/zero | tr "\0" x' | wc -lc | xargs)")
            .out == "1 40000005\n");
  // The launcher returns although a process still has the pipe, and what that writes later is not lost.
  CHECK(
      expect(
          R"({ gnisim run -n 1 --tag-output sh -c '(until [ -e go ]; do sleep 0.02; done; echo late) &'; touch go; } | cat)")
          .out == "[0] late\n");
}

TEST_CASE("a reader that stalls does not disable the timeout") {
  for (const std::string job :
       {"--tag-output yes", "yes 2>&1", "--tag-output yes 2>&1", "--tag-output seq 30000"}) {
    CHECK(expect("{ gnisim run -n 2 --timeout 300ms " + job +
                 " || echo $? >status; } | until_true '[ -s status ]'; cat status")
              .out == "124\n");
  }
}

TEST_CASE("a file that the user has not named is never replaced") {
  const auto ran =
      expect(R"(for file in bug.log t.html gnisim-failure.toml gnisim-failure.log; do echo mine >$file; done
    gnisim explore -n 1 --save bug.toml false || :
    gnisim explore -n 1 false || :
    gnisim run -n 1 --trace t.json true; gnisim report t.json
    cat bug.log t.html gnisim-failure.toml gnisim-failure.log | uniq -c | xargs; LC_ALL=C ls *-2.* | xargs)",
             0, "gnisim run --scenario gnisim-failure-2.toml false");
  CHECK(ran.out == "4 mine\nbug-2.log gnisim-failure-2.log gnisim-failure-2.toml t-2.html\n");
}

TEST_CASE("a file that the user has named is replaced only by one of its kind") {
  const auto ran = expect(R"(all() {
      gnisim run -n 1 --trace $1 true || echo $?
      gnisim run -n 1 --findings $2 true || echo $?
      gnisim report t.json -o $3 || echo $?
      gnisim explore -n 1 --save $4 false || echo $?
    }
    for round in new again; do all t.json f.json p.html s.toml; done | xargs
    echo '{"version": 1}' >mine; all mine mine mine mine | xargs
    all f.json t.json s.toml p.html | xargs; cat mine)",
                          0, "'mine' is not a trace, and would be overwritten");
  CHECK(ran.out == "1 1\n125 125 125 125\n125 125 125 125\n{\"version\": 1}\n");
}

TEST_CASE("what a program prints to a closed stream reaches nothing of ours") {
  expect(build_text(R"(#include <stdio.h>
#include "gallery.h"
int main(void) {
  int64_t* words = start();
  dmapp_put(words, &job.sheap_seg, job.pe, words + 1, 1, DMAPP_QW);
  assert(puts("text") < 0 || fflush(stdout) != 0);
  assert(fputs("text", stderr) < 0 && getchar() == EOF);
  dmapp_seg_desc_t segment;
  return dmapp_mem_register(&segment, 8, &segment) | dmapp_finalize();
})") + "gnisim run -n 1 ./app <&- >&- 2>&-; ./app <&- >&- 2>&-");
}

TEST_CASE(
    "a program may close descriptors in a loop; if it closes ours, it is told, and its files stay its own") {
  const std::string build = build_text(R"(#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include "gallery.h"
int main(int count, char** words) {
  int64_t* heap = start();
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const int mine = open("mine", O_CREAT | O_WRONLY, 0600);
  for (int fd = mine + 1; fd < atoi(words[1]); ++fd) dup2(mine, fd);
  usleep(20000);
  return dmapp_put(heap, &job.sheap_seg, 1 - job.pe, heap + 1, 1, DMAPP_QW) | dmapp_finalize();
})") + "trap '[ ! -s mine ] || echo written' EXIT; ulimit -Sn 1024\n";
  if (!test::has("[ $(ulimit -Hn) -ge 1200 ]", "a hard limit of 1,200 open files")) return;
  CHECK(expect(build + "gnisim run -n 2 --no-bypass ./app 1024").out.empty());
  CHECK(expect(build + "gnisim run -n 2 --no-bypass ./app 1200", 125, "closed descriptors of gnisim")
            .out.empty());
}

TEST_CASE("an explanation that repeats is counted") {
  const auto ran = expect(build_text(R"(#include "gallery.h"
int main(void) {
  int64_t* words = start();
  for (int round = 0; round < 1000; ++round) {
    dmapp_put(words, &job.sheap_seg, 7, words, 1, DMAPP_QW);
    dmapp_put(words, &job.sheap_seg, 0, words + 1, 1, DMAPP_QW);
  }
  return dmapp_finalize();
})") + "gnisim run -n 1 --explain --fault 'error op=put' ./app 2>said; wc -l <said; grep -c '1000 times in "
       "all' said");
  CHECK(ran.out == "12\n3\n");
}

TEST_CASE("a signal that the job outlives costs none of its output") {
  const auto [starter, signal] = GENERATE(table<std::string, std::string>({{"nohup", "HUP"}, {"", "TERM"}}));
  const auto ran = expect("signal=" + signal + "; starter=" + starter + R"sh(
    mkfifo pipe; { until_true '[ -e done ]'; sleep 0.6; wc -l; } <pipe & reader=$!
    $starter gnisim run -n 1 --tag-output sh -c 'trap "touch told" TERM; touch started
      until [ -e told ]; do sleep 0.02; done; seq 10000; touch done' >pipe </dev/null & job=$!
    until_started 1; kill -$signal $job; [ $signal = TERM ] || touch told; wait $job; wait $reader)sh");
  CHECK(ran.out == "10000\n");
}

TEST_CASE("aprun does not wait for a stalled reader with its last line") {
  expect("mkfifo pipe; exec 3<>pipe; GNISIM_OPTIONS='--timeout 300ms' aprun -n 1 yes >pipe", 124,
         "run out of time");
}

TEST_CASE("a command whose own output is lost says so") {
  const std::string command = GENERATE("gnisim env", "gnisim model", "aprun -n 1 true");
  expect(command + " >/dev/full", 125, "No space left");
}

TEST_CASE("the trace and the findings cannot share a file") {
  expect("gnisim run -n 1 --trace t.json --findings t.json true", 125, "give each a file of its own");
}
