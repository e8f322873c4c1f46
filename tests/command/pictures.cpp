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
# Prints what the script, run in the page of that trace, has given to say().
probe() {
  gnisim report $1 -o probed.html
  { cat probed.html; echo '<pre id="said"></pre><script>const say = (text) => byId("said").append(`\n=${text}\n`);'
    echo 'const rows = (id) => [...byId(id).querySelectorAll("tr")].slice(1).map((row) => [...row.cells].map((cell) => cell.textContent).join("|"));'
    cat; echo '</script>'; } >probe.html
  browse probe.html | sed -n 's/^=//p'
}
)sh";

bool has_browser() {
  return test::has("command -v chromium && ! chromium --version | grep -q snap",
                   "a chromium that is not a snap");
}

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
# Perfetto shows a process as its name and its id.
rows = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
order = {e["args"]["sort_index"]: e["pid"] for e in events if e["name"] == "process_sort_index"}
print(trace["gnisim"]["version"], sum(e.get("cat") == "put" and e["pid"] == 0 for e in events), *(f"{rows[order[at]]} {order[at]}" for at in sorted(order)))
END)");
  CHECK(ran.out == "2 500 PE 0 PE 1\n");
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
  if (!has_browser()) return;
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

TEST_CASE("the report says how a job has ended, with the stack and who was waiting", "[unsanitized]") {
  if (!has_browser()) return;
  const auto [run, said] = GENERATE(table<std::string, std::vector<std::string>>({
      {"$programs/stream 5", {"All PEs exited. The job's status is 0."}},
      {"$programs/stream 5 crash",
       {"crashed (Segmentation fault). The job's status is 139.", "at main (stream.c:"}},
      {"--fault 'kill from=1 nth=2' $programs/stream 5", {"PE 1 was killed by signal 9", "137"}},
      {"--deterministic ./locks",
       {"The job is deadlocked. The job's status is 124.",
        "waiting in dmapp_lock_acquire at crossed_locks.c:"}},
  }));
  const auto ran = expect(browse +
                          ("gnisim cc -g $SOURCE/docs/examples/gallery/crossed_locks.c -o locks; gnisim run "
                           "-n 2 --trace t.json " +
                           run) +
                          R"( || :
    probe t.json <<<'say(byId("ending").textContent.replaceAll("\n", " "))')");
  for (const std::string& text : said) {
    INFO(text << '\n' << ran.out);
    CHECK(ran.prints(text));
  }
}

TEST_CASE("the report draws the steps of a finding, and of a failure that explore has found",
          "[unsanitized]") {
  if (!has_browser()) return;
  const auto ran = expect(
      browse +
      std::string(
          R"(steps='for (const step of document.querySelectorAll(".sequence .step")) say(`${step.getAttribute("class")}, ${step.querySelectorAll("polygon").length}: ${step.textContent}`)'
    gnisim cc -g $SOURCE/docs/examples/gallery/two_writers.c -o app; gnisim run -n 3 --check --trace t.json ./app || :
    probe t.json <<<$steps
    gnisim cc -g $SOURCE/docs/examples/gallery/barrier_for_sync.c -o app; gnisim explore -n 2 --seed 1 --trace t.json ./app || :
    probe t.json <<<$steps)"));
  INFO(ran.out);
  for (const char* step : {"step is-wrong, 1: dmapp_put_nbi at two_writers.c:",
                           "step is-held, 1: dmapp_put_nbi at barrier_for_sync.c:8: the rule hits here",
                           "step, 0: back from PMI_Barrier at barrier_for_sync.c:10", "crashed (Aborted)"})
    CHECK(ran.prints(step));
}

TEST_CASE("the report names the wait, the path and the link that matter, and its timeline zooms to them") {
  if (!has_browser()) return;
  const auto ran = expect(
      browse + std::string(R"(gnisim run -n 40 --cpu-scale 0 --trace t.json $examples/spread poll 3 >/dev/null
    probe t.json <<'END'
for (const id of ["waits", "path", "links"]) say(rows(id)[0]);
const canvas = byId("timeline");
const colourAt = (across, down) => canvas.getContext("2d").getImageData(MARGIN.left + across * (canvas.width - MARGIN.left - MARGIN.right), MARGIN.top + down, 1, 1).data.slice(0, 3).join();
const view = () => byId("view").textContent;
const whole = view();
say(`waiting is ${colourAt(0.5, 256 + 3)}`);
byId("zoom-in").click();
say(`zoomed ${view() !== whole}`);
byId("show-all").click();
const box = canvas.getBoundingClientRect();
const point = (type, x, y) => canvas.dispatchEvent(new PointerEvent(type, { clientX: box.left + MARGIN.left + x, clientY: box.top + MARGIN.top + y, bubbles: true }));
point("pointermove", (box.width - MARGIN.left - MARGIN.right) / 2, 2);
say(byId("tip").textContent.replaceAll("\n", "; "));
point("pointerdown", 100, 30), point("pointermove", 200, 70), point("pointerup", 200, 70);
say(`dragged to ${view()}`);
byId("waits").querySelector("button").click();
say(`chosen is ${colourAt(0.5, 28 * 5 + 3)}`);
byId("show-all").click();
say(`back ${view() === whole}`);
END)"));
  INFO(ran.out);
  for (const char* text : {"|PE 0 (100%)|120|", "the network, in dmapp_get at spread.c:", "node 8 (PE 0)|",
                           "waiting is 242,192,87", "zoomed true", "; waits in dmapp_get at spread.c:",
                           "dragged to PEs 2-5, ", "chosen is 217,115,13", "back true"})
    CHECK(ran.prints(text));
}

TEST_CASE("the report of a trace of each version draws itself") {
  if (!has_browser()) return;
  const auto ran = expect(browse + std::string(R"(for version in 1 2; do
    probe $SOURCE/tests/traces/version-$version.json <<<'say(`${byId("ending").textContent} ${rows("waits").length > 0} ${document.querySelectorAll(".sequence").length > 0}`)'
    done)"));
  INFO(ran.out);
  CHECK(ran.prints("A trace of version 1 does not say. false true"));
  CHECK(ran.prints("--check found errors. The job's status is 66."));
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

TEST_CASE("--stats says whom the PEs wait for, in a barrier, in a tree, on memory and in MPI") {
  expect(
      "gnisim run -n 40 --cpu-scale 0 --stats $programs/timed straggles 2>&1 | grep 'wait 9.% of the time in "
      "dmapp_c_pset_wait at timed.c:[0-9]* from timed.c:[0-9]*, for PE 39 (100%)'");
  expect(
      "gnisim run -n 40 --cpu-scale 0 --stats $programs/timed straggles 2>&1 | grep '9.% of it is waiting in "
      "usleep at timed.c'");
  // A spin is one wait, however often the thread looks meanwhile.
  expect(R"(for delay in 1ms 5ms 50ms; do
      gnisim run -n 2 --cpu-scale 0 --stats --fault "delay $delay op=put from=0" $programs/timed spins 2>&1 |
        grep 'wait 50% of the time in a spin on memory at timed.c:[0-9]*, for PE 0 (100%)'
    done)");
  expect(
      "gnisim run -n 2 --cpu-scale 0 --stats $programs/timed polls 2>&1 | grep 'in dmapp_syncid_test at .*, "
      "for own transfers to PE 1 (100%)'");
  expect(
      "gnisim run -n 2 --stats --fault 'delay 500ms op=put' $programs/timed waits 2>&1 | grep 'in dmapp_put "
      "at .*, for own transfers to PE 1 (100%)'");
  expect(R"(gnisim cc -g -DWITH_MPI $SOURCE/tests/programs/timed.c -o app
    gnisim run -n 2 --cpu-scale 0 --stats ./app meets 2>said
    grep 'in MPI_Barrier at timed.c:.*, for PE 0 (100%)' said
    grep 'in PMPI_Barrier at timed.c:.*, for PE 1 (100%)' said)");
}

TEST_CASE("--stats tells a PE that leaves by _exit from one that is killed", "[unsanitized]") {
  expect(R"(printf '#include <pmi.h>\n#include <unistd.h>\nint main() { PMI_Barrier(); _exit(0); }' >app.c
    gnisim cc app.c -o app; gnisim run -n 2 --stats ./app)",
         0, "on 2 PEs: all PEs exited after");
  expect(R"(printf '#include <pmi.h>\nint main() { PMI_Barrier(); PMI_Abort(5, "no more"); }' >app.c
    gnisim cc app.c -o app; gnisim run -n 1 --stats ./app)",
         5, "PE 0 aborted the job (no more) after");
}
