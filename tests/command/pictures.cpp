// Traces, reports and --stats.
#include "tests/command/expect.hpp"

using test::expect;

namespace {

// Prints the page as a browser has it once its script has run.
constexpr const char* browse = R"sh(browse() {
  [ $(id -u) != 0 ] || sandbox=--no-sandbox
  chromium --headless $sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update \
    --disable-sync --user-data-dir=$PWD/profile --dump-dom "file://$PWD/$1" 2>/dev/null
}
)sh";

}  // namespace

TEST_CASE("a trace is whole JSON with an arrow from each post to its landing, also when the job crashes",
          "[unsanitized]") {
  const auto ran = expect(R"(gnisim run -n 2 --trace t.json $programs/stream 500 crash || :
    python3 - <<'END'
import json
trace = json.load(open("t.json"))
events = trace["traceEvents"]
slices = {(e["tid"], e["ts"]) for e in events if e["ph"] == "X"}
starts, ends = ({e["id"]: e for e in events if e["ph"] == phase} for phase in "sf")
assert starts.keys() == ends.keys() and all(starts[id]["ts"] < ends[id]["ts"] for id in starts)
assert all((e["tid"], e["ts"]) in slices for e in [*starts.values(), *ends.values()])
print(trace["gnisim"]["version"], sum(e.get("name") == "dmapp_put_nbi" and e["pid"] == 1 for e in events))
END)");
  CHECK(ran.out == "1 500\n");
}

TEST_CASE("a trace outlasts a killed daemon, and a full disk") {
  expect(R"(gnisim run -n 2 --trace t.json $programs/talker 0 & job=$!
    until_true 'grep -qs landing t.json'
    kill -KILL $(pids_of 2 | head -1); wait $job || :
    gnisim report t.json)");
  expect(R"(gnisim daemon & daemon=$!; until_true 'gnisim status --brief >/dev/null 2>&1'
    trap 'gnisim stop' EXIT
    gnisim run --daemon default -n 2 --trace t.json $programs/talker 0 2>said & job=$!
    pids_of 2; prlimit --pid $daemon --fsize=20000
    until_true 'grep -q "ends early" said'; touch stop; wait $job
    python3 -m json.tool t.json >/dev/null)");
}

TEST_CASE("the report draws itself in a browser, and markup in a name stays text") {
  if (!test::has("command -v chromium && ! chromium --version | grep -q snap",
                 "a chromium that is not a snap"))
    return;
  const auto ran = expect(
      browse + std::string(R"sh(name='<img src=x onerror=document.body.remove()>&amp;@DATA@<!--<script>'
    mkdir -p '<'; cp $SOURCE/docs/examples/gallery/{gallery.h,two_writers.c} .; mv two_writers.c '<b>.c'
    gnisim cc -g '<b>.c' -o "</script>$name"
    gnisim run -n 3 --check --trace t.json --fault 'delay 2s op=put' "</script>$name" || :
    gnisim report t.json -o page.html
    ! grep -E '(src|href)="' page.html || exit 1
    browse page.html)sh"));
  for (
      const char* text :
      {R"(<h1 id="program">&lt;/script&gt;&lt;img src=x onerror=document.body.remove()&gt;&amp;amp;@DATA@&lt;!--&lt;script&gt;</h1>)",
       "on 3 PEs", "<strong>error: overlap: </strong>", "at main (&lt;b&gt;.c:", "<td>put</td><td>2</td>",
       "<td>delay 2s op=put", "up to 1 KiB", R"(each PE" width=")", R"(over time" width=")"}) {
    INFO(text);
    CHECK(ran.prints(text));
  }
}

TEST_CASE("report reads a trace of version 1, in any layout and cut short, and refuses what is none") {
  const auto ran = expect(R"(kept=$SOURCE/tests/traces/version-1.json
    gnisim report $kept -o whole.html
    python3 -m json.tool --sort-keys $kept >pretty.json; gnisim report pretty.json
    head -c -40 $kept >cut.json; gnisim report cut.json
    grep -ho '"name":"put","count":[0-9]*,"bytes":[0-9]*\|"kind":"overlap"\|"rule":"[^"]*"' whole.html pretty.html | sort | uniq -c | xargs)",
                          0, "the trace breaks off");
  CHECK(ran.out == "2 kind:overlap 2 name:put,count:3,bytes:1560 2 rule:drop from=0\n");
  expect(
      "sed '1s/\"version\":1/\"version\":9/' $SOURCE/tests/traces/version-1.json >t.json; gnisim report "
      "t.json",
      125, "version 9");
  expect("echo '[1]' >t.json; gnisim report t.json", 125, "it is not a trace");
  expect(
      "cp $SOURCE/tests/traces/version-1.json t.html; gnisim report t.html; cmp t.html "
      "$SOURCE/tests/traces/version-1.json",
      0, "wrote t-2.html");
}

TEST_CASE("--stats sums a job up") {
  const auto ran = expect("gnisim run -n 4 --stats --fault 'drop nth=1' $programs/stream 30", 0,
                          "120 transfers by dmapp_put_nbi at stream.c:");
  INFO(ran.err);
  CHECK(ran.says("put             120       960 B       0"));
  CHECK(ran.says("4 hits of 'drop nth=1'"));
  CHECK(test::shell(test::prelude() +
                    std::string("gnisim run -n 2 --stats --fault 'error from=0 nth=1' $programs/stream 1"))
            .says("put               2        16 B       1"));
}
