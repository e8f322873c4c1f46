// Rules as users give them: on the command line, in scenarios and to a running job.
#include "nic_sim/faults/rule.hpp"
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::expect;

TEST_CASE("one seed hits the same operations in 20 runs of 20, also beside busy loops") {
  const auto ran = expect(R"(
    for load in 1 2; do while :; do :; done & loads="$loads $!"; done
    trap 'kill $loads' EXIT
    run() { gnisim run -n 4 --fault 'error p=5%' --fault 'delay 100us jitter=1ms p=0.1' "$@" $programs/talker 40 | sort; }
    run 2>told >first
    seed=$(sed -n 's/.*repeat this run with --seed //p' told)
    for repeat in $(seq 20); do run --seed $seed 2>&1 | cmp - first; done
    run --seed 1 >one; run --seed 2 >two
    ! cmp -s one two || exit 1
    wc -l <one)");
  CHECK(std::stoi(ran.out) > 10);
  CHECK(std::stoi(ran.out) < 45);
}

TEST_CASE("at= aims at a function or a line, through inlining and tail calls") {
  for (const char* flags : {"-g -O0", "-g -O2", "-gdwarf-4 -O2 -no-pie", "-g -O2 -x c++"}) {
    const auto ran = expect("gnisim cc " + std::string(flags) + R"( $SOURCE/tests/programs/talker.c -o app
      hit() { gnisim run -n 2 --fault "error from=0 at=$1" ./app 1 | cut -d' ' -f2 | xargs; }
      line() { echo talker.c:$(grep -n "/\* $1 \*/" $SOURCE/tests/programs/talker.c | cut -d: -f1); }
      for place in outer inlined ends_in_put main dmapp_put_nbi $(line tail) $(line inlined) programs/$(line main); do hit $place; done)");
    CHECK(ran.out == "inlined tail\ninlined\ntail\ninlined tail main\nmain\ntail\ninlined\nmain\n");
  }
  expect(
      "gnisim cc $SOURCE/tests/programs/talker.c -o app; gnisim run -n 2 --fault 'drop at=talker.c:23' ./app "
      "1",
      0, "at= needs a program built with -g");
  const auto retried = expect(
      "gnisim run -n 2 --fault 'drop at=dmapp_put_nbi attempts=all from=1 nth=2 expect=10' $programs/talker "
      "3");
  CHECK(retried.out == "1 main 2\n");
}

TEST_CASE("an unmet expect= fails a run that passed, however it was started") {
  expect("gnisim run -n 2 --fault 'drop nth=2 expect=2' $programs/talker 1");
  expect("gnisim run -n 2 --fault 'drop nth=9 expect=1-' $programs/talker 1", 67,
         "expected at least 1 hit and had 0: 6 operations fitted it");
  expect("gnisim run -n 2 --fault 'drop expect=1' $programs/talker 1", 67, "expected 1 hit and had 6");
  expect("gnisim run -n 2 --fault 'drop expect=1' sh -c 'exit 3'", 3);
  expect("GNISIM_OPTIONS=\"--fault 'drop op=get expect=1'\" $programs/talker 1", 67,
         "expected 1 hit and had 0");
  expect("GNISIM_OPTIONS=\"--fault 'drop expect=6'\" mpirun.mpich -n 2 $programs/talker 1");
  expect("GNISIM_OPTIONS=\"--fault 'drop expect=7'\" mpirun.mpich -n 2 $programs/talker 1", 67, "had 6");
}

TEST_CASE("a resource that runs out is named once, with its holders") {
  const auto ran = expect("gnisim run -n 4 -N 4 --limit cq=7 $programs/talker 1", 1,
                          "of its completion queues (limit cq=7); PE ");
  CHECK(ran.err.find("(limit") == ran.err.rfind("(limit"));
}

TEST_CASE("rules come and go on a running job") {
  const auto ran = expect(R"(
    gnisim run -n 2 $programs/talker 0 >failed & job=$!
    pids_of 2 >/dev/null
    id=$(gnisim fault add error from=1 at=ends_in_put nth=1-2)
    until_true '[ $(wc -l <failed) = 2 ]'
    gnisim fault list | grep -E "^ *$id +2 +all +error from=1" >/dev/null
    held=$(gnisim fault add 'stall 1h')
    until_true "[ \$(gnisim status --brief --json | grep -c '\"in_flight\": 1') = 2 ]"
    gnisim fault remove $held
    gnisim fault list --json | grep -c '"rule"'
    ! gnisim fault remove $held || exit 1
    ! gnisim fault add 'delay 5' || exit 1
    ! gnisim fault add --job 1 drop || exit 1
    gnisim fault add 'delay 1h' >/dev/null
    until_true "gnisim status | grep -q \"1h': 2 hits\""
    gnisim fault clear
    gnisim fault list
    touch stop
    wait $job
    cut -d' ' -f1,2 failed)",
                          0, "there is no rule 2");
  CHECK(ran.out == "1\n1 tail\n1 tail\n");
  CHECK(ran.says("no rule stands"));
}

TEST_CASE("a standing daemon's live rules hold for later jobs, or for just one") {
  expect(R"sh(gnisim daemon & until_true 'gnisim status --brief >/dev/null 2>&1'
    trap 'gnisim stop' EXIT
    gnisim fault add 'error nth=1'
    [ "$(gnisim run --daemon default -n 1 $programs/talker 1)" = '0 inlined 1' ]
    gnisim fault list --json | grep -q '"hits": 1'
    gnisim fault clear
    gnisim run --daemon default -n 1 $programs/talker 0 >first & job=$!
    pids_of 1
    gnisim fault add --job $(gnisim status | sed -n 's/^job \([0-9]*\).*/\1/p') 'kill nth=4'
    [ -z "$(gnisim run --daemon default -n 1 $programs/talker 5)" ]
    wait $job)sh",
         137, "PE 0 is killed by the rule 'kill nth=4'");
}

TEST_CASE("a scenario holds rules and options, which the command line overrides") {
  const std::string scenario = R"(printf '\357\273\277' >s.toml; sed 's/$/\r/' >>s.toml <<'END'
version = 1
pes = 2
chip = "Gemini"
seed = 7
tag_output = true
timeout = "1 min"
rules = [
  "error op=PUT from=1 nth=2 size=0-4k status=MDD_INV",  # Gemini's name
  "delay 5 µs p=100%",
]
[limits]
registered = "8 GiB"
END
)";
  CHECK(expect(scenario + "gnisim run --scenario s.toml $programs/talker 1").out == "[1] 1 tail 1\n");
  expect(scenario + "gnisim run --chip aries --scenario s.toml $programs/talker 1", 125,
         "gnisim: s.toml:8: rule 'error op=PUT");
  expect(scenario + "GNISIM_OPTIONS='--scenario s.toml' gnisim run --limit registered=1M $programs/talker 1",
         1, "limit registered=1048576");
}

TEST_CASE("a scenario of version 1 opens whole") {
  const auto ran =
      expect("gnisim run --scenario $SOURCE/tests/scenarios/version-1.toml $programs/talker 2 | sort");
  CHECK(ran.out == "[0] 0 tail 1\n[3] 3 main 2\n");
}

TEST_CASE("a mistake in a scenario gets its file, its line and the nearest word") {
  for (const auto& [text, said] : std::initializer_list<std::pair<std::string, std::string>>{
           {"version = 1\nsede = 4", "s.toml:2: unknown key 'sede'; did you mean 'seed'?"},
           {"version = 1\nrules = [\n'drop',\n'dorp']",
            "s.toml:4: rule 'dorp': unknown action 'dorp'; did you mean 'drop'?"},
           {"version = 1\n[limits]\nmmd = 4", "s.toml:3: limit: unknown limit 'mmd'; did you mean 'mdd'?"},
           {"version = 1\n[limits]\nmdd = 9999", "s.toml:3: mdd=9999: a limit can only shrink"},
           {"version = 1\n[limits]\nseed = 4", "s.toml:3: seed must stand above the first [table]"},
           {"version = 1\n[model]\nhop = 5", "s.toml:3: model: '5' is not a time"},
           {"version = 1\ntimeout = 5s", "s.toml:2: 'timeout = 5s' is not TOML"},
           {"version = 1\nchip = ['aries']", "s.toml:2: chip: this must be one value"},
           {"version = 3\nnew = 1", "s.toml:1: this gnisim reads scenarios up to version 2, not 3"},
           {"seed = 1", "s.toml:1: a scenario begins with the line: version = 2"}})
    expect("echo " + test::in_quotes(text) + " >s.toml; gnisim run -n 1 --scenario s.toml true", 125, said);
  const std::string rules =
      "rules() { echo 'version = 1'; echo 'rules = ['; yes \"'drop expect=0',\" | head -$1; echo ']'; }\n";
  expect(rules + "gnisim run -n 1 --scenario <(rules 10000) true");
  expect(rules + "gnisim run -n 1 --scenario <(rules 10001) true", 125,
         "10001 rules are over the limit of 10000");
  expect("gnisim run -n 1 --scenario /dev/zero true", 125, "at most 32 MiB");
  expect("gnisim run -n 1 --scenario <(yes a. | head -400000 | tr -d '\\n'; echo a=1) true", 125,
         "no key has over");
  expect("gnisim run -n 1 --scenario none.toml true", 125,
         "cannot read the scenario 'none.toml': No such file");
}

TEST_CASE("the manual and the shell's completion know every action") {
  const std::string rows = expect("grep -o '^| `[a-z]*' $SOURCE/docs/faults.md").out;
  const std::string completed = expect(R"(bash -c '. $SOURCE/tools/scripts/completion.bash
    COMP_WORDS=(gnisim run --fault "") COMP_CWORD=3; _gnisim gnisim; printf "<%s>" "${COMPREPLY[@]}"')")
                                    .out;
  for (const auto& action : gnisim::faults::Rule::actions) {
    const std::string name(action.name);
    INFO(name << " needs a row in the table of actions in docs/faults.md, and must be among " << completed);
    CHECK(rows.find("| `" + name + '\n') != std::string::npos);
    CHECK(completed.find('<' + name + '>') != std::string::npos);
  }
}

TEST_CASE("a pause stands the initiator still before its operation, in real and in simulated time") {
  const std::string options = GENERATE("", "--deterministic");
  expect(test::build_text(R"(#include "gallery.h"
#include "now_ms.h"
int main(void) {
  int64_t* words = start();
  const long posted = now_ms();
  dmapp_aadd_qw_nbi(words, heap, 0, 1);
  assert(now_ms() - posted >= 200);
  return dmapp_gsync_wait() | dmapp_finalize();
})") + "gnisim run -n 1 --fault 'pause 200ms op=amo expect=1' " +
         options + " ./app");
  expect("gnisim run -n 1 --real-time --fault 'pause 1ms on=wake' true", 125, "needs a simulated run");
}
