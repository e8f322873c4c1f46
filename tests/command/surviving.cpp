// Deaths that a job outlives, and the rules that a failed job is told of.
#include "tests/command/expect.hpp"

using test::expect;

TEST_CASE("a job with heartbeats and checkpoints loses a node at any time, and has the right answer") {
  const auto ran = expect(R"sh(gnisim cc -g $SOURCE/docs/examples/cookbook/checkpoint.c -o app
    for seed in $(seq 100); do
      gnisim run -n 6 -N 2 --keep-going --deterministic --seed $seed \
        --fault "crash node=$((seed % 3)) after=1ms jitter=18ms expect=1" ./app >$seed.out
      [ $(grep -c 'the answer is right' $seed.out) = 4 ]
    done
    echo "$(grep -ho 'from step.*' *.out | sort -u | wc -l) checkpoints" | grep -v '^[0-4] ')sh");
  CHECK(ran.says("with PEs 4-5"));
}

TEST_CASE("survivors get the chip's errors, failed barriers, and a finalize that waits for the living") {
  for (const std::string time : {"--real-time", "--deterministic"}) {
    for (const auto& [rule, status] : {std::pair{"crash pe=2 op=put from=1 nth=3", "AT_MDD_INV"},
                                       {"crash node=2 op=put from=0 nth=3", "ENDPOINT_UNREACHABLE"},
                                       {"crash node=10 to-node=10 nth=2", "ENDPOINT_UNREACHABLE"}}) {
      const auto ran = expect("gnisim run -n 3 --keep-going --explain --timeout 20s " + time + " --fault '" +
                                  rule + "' sh -c '$0 puts; true' $programs/survivors",
                              0, status);
      for (const char* line : {"PE 0: put: TRANSACTION_ERROR", "PE 1: barrier: -1", "PE 0: gather: -1",
                               "PE 0: late put: SUCCESS", "PE 1: finalize: TRANSACTION_ERROR"})
        CHECK(ran.prints(line));
    }
  }
}

TEST_CASE("no survivor hangs at a lock or in a collective, wherever another dies") {
  expect(R"sh(for seed in $(seq 24); do for kind in locks collectives; do
      gnisim run -n 5 --keep-going --deterministic --seed $seed --timeout 20s \
        --fault "crash pe=$((seed % 5)) op=internal from=$((seed / 2 % 5)) nth=$((seed + 6)) expect=1" $programs/survivors $kind >out
      [ $(grep -c finalize out) = 4 ]
    done; done)sh");
}

TEST_CASE("a job that keeps going has the status of the first PE to fail by itself") {
  for (const std::string time : {"--real-time", "--deterministic"}) {
    const std::string run = "gnisim run -n 4 --keep-going " + time + " $programs/survivors ";
    CHECK(expect(run + "exit", 3, "PE 2 exited with status 4; the job goes on").prints("PE 3: finalize"));
    expect(run + "signal", 138, "PE 1 was killed by signal 10");
  }
  expect(
      "gnisim run -n 3 --keep-going --fault 'kill from=1 op=put nth=2' --fault 'crash pe=2 from=0 nth=9' "
      "$programs/survivors puts");
  expect("gnisim run -n 2 --keep-going --fault 'crash pe=0-1 after=10ms' sleep 100", 137, "left no PE alive");
}

TEST_CASE("without --keep-going a crash ends the job, also of a PE that never posts") {
  expect("gnisim run -n 3 --fault 'crash pe=2 after=1s' $programs/survivors puts", 137,
         "the rule 'crash pe=2 after=1s' crashes PE 2");
  expect("gnisim run -n 2 --fault 'crash node=1 after=10ms' sleep 100", 137, "crashes node 9, with PE 1");
  expect(
      "gnisim cc $SOURCE/docs/examples/cookbook/ledger.c -o app; gnisim run -n 2 --deterministic --fault "
      "'crash pe=1 after=1s expect=1' ./app",
      67, "expected 1 hit and had 0");
  expect("gnisim run -n 4 -N 2 --fault 'crash node=2' true", 125, "the job has no node 2; its nodes are 8-9");
}

TEST_CASE("a crash replays, and can be added to a running job") {
  expect(R"sh(run="gnisim run -n 3 --keep-going"
    $run --fault 'crash node=2 after=5ms jitter=5ms' --save death.toml $programs/survivors puts >first
    gnisim run --scenario death.toml $programs/survivors puts 2>said | cmp - first; ! grep 'no replay' said || exit 1
    $run $programs/survivors puts >live & job=$!
    pids_of 3 >/dev/null; gnisim fault add 'crash pe=2 op=put'; wait $job; grep -q 'PE 1: finalize' live)sh");
}

TEST_CASE("a job keeps going under either MPI's launcher, and across hosts") {
  const std::string check =
      R"sh( $programs/survivors puts >out; [ $(grep -c 'finalize: TRANSACTION_ERROR' out) = 2 ]; grep 'late put: SUCCESS' out)sh";
  for (const std::string mpi : {"openmpi", "mpich"})
    expect("gnisim run -n 3 --keep-going --timeout 30s --mpi " + mpi + " --fault 'crash pe=2 op=put nth=3'" +
           check);
  if (!test::is_root("to make network namespaces")) return;
  for (const std::string rule : {"crash node=2 op=put from=0 nth=3", "crash pe=2 after=3s"})
    expect("$SOURCE/tools/hosts gnisim run --keep-going --timeout 30s --fault '" + rule +
           "' -- mpirun.openmpi --host red,green,blue" + check);
}

TEST_CASE("a job that fails or hangs is told which rules have hit, and where") {
  const std::string build = "gnisim cc -g $SOURCE/docs/examples/cookbook/ledger.c -o ledger\n";
  const auto failed =
      expect(build + "gnisim run -n 2 --fault 'error op=get from=1' --fault 'drop op=cqwrite' ./ledger", 1,
             "before that, the rule 'error op=get from=1' had 3 hits:");
  CHECK(failed.says("on PE 1, in dmapp_get at get (ledger.c:"));
  CHECK_FALSE(failed.says("'drop op=cqwrite' had"));
  expect(build + test::with_daemon("--fault 'error at=put_at_any_cost'",
                                   "gnisim run -n 2 --daemon default --patience 200ms ./ledger"),
         124, "by put_at_any_cost (ledger.c:");
  expect(build +
         "GNISIM_OPTIONS=\"--fault 'refuse call=dmapp_a*,dmapp_iget'\" ./ledger 2>said || :; until_true "
         "'grep -q dmapp_aadd_qw said'");
  CHECK_FALSE(expect(build + "gnisim run -n 2 --fault 'error op=get nth=1' ./ledger").says("before that"));
}
