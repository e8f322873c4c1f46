// Jobs that span hosts. The tests of tests/ugni and tests/dmapp run across them too.
#include "tests/command/expect.hpp"

using test::expect;

namespace {

// The script has $mpirun, for one rank on each of three hosts.
std::string on_hosts(const std::string& script) {
  const std::string inner = test::prelude() + R"sh(unset OMPI_MCA_oob_tcp_if_include OMPI_MCA_btl
    mpirun='mpirun.openmpi --host red,green,blue'; export OMPI_MCA_btl=self,tcp
    until_running() { until_true "[ \$(on red gnisim status --brief --json 2>/dev/null | grep -c running) = $1 ]"; }
    )sh" + script;
  return "$SOURCE/tools/hosts bash -c " + test::in_quotes(inner);
}

test::Ran expect_on_hosts(const std::string& script, int status = 0, const std::string& says = "") {
  return expect(on_hosts(script), status, says);
}

bool has_hosts() { return test::is_root("to make network namespaces"); }

}  // namespace

TEST_CASE("a job on one host opens no TCP port") {
  expect(R"sh(gnisim run -n 2 $programs/spinner & job=$!
    for pid in $(pids_of 2) $job; do ! ss -Htanp | grep "pid=$pid," || exit 1; done; kill $job)sh");
}

TEST_CASE("the ranks of one srun are one job, and on several hosts they need its PMI") {
  CHECK(expect(R"(export SLURM_STEP_NUM_TASKS=2 SLURM_STEP_NUM_NODES=1
    SLURM_PROCID=1 $examples/stencil & SLURM_PROCID=0 $examples/stencil; wait $!)")
            .prints("on 2 PEs"));
  expect(
      "SLURM_STEP_NUM_TASKS=2 SLURM_STEP_NUM_NODES=2 SLURM_PROCID=0 unshare --user --map-root-user --net sh "
      "-c 'ip link set lo up; $0' $examples/stencil",
      125, "give srun --mpi=pmix");
}

TEST_CASE("the examples run on three hosts, under either launcher") {
  if (!has_hosts()) return;
  const auto ran = expect_on_hosts(R"(for example in stencil random_access ugni_put; do
      mpirun.openmpi --host red:2,green:2,blue:2 --map-by node $examples/$example 20
      gnisim run -N 2 --chip gemini -- mpiexec.mpich -hosts red:2,green:1,blue:3 -n 6 $examples/$example 20
    done | uniq -c | xargs)");
  CHECK(ran.out ==
        "2 stencil: 20 steps on 6 PEs match the serial answer 2 random_access: all 120 updates on 6 PEs "
        "landed 2 ugni_put: all 6 greetings arrived\n");
}

// Slurm's pmi2 plugin passes over a second greeting in silence. Here a filter in front of MPICH's launcher
// does.
TEST_CASE("an MPI that starts after DMAPP does not greet the launcher's PMI again") {
  if (!has_hosts()) return;
  const auto ran = expect_on_hosts(R"(GNISIM_MPI=mpich gnisim cc $SOURCE/tests/programs/with_mpi.c -o app
    mpiexec.mpich -genv UCX_TLS self,sysv -hosts red,green -n 2 $programs/greets_once ./app second)");
  CHECK(ran.out == "2 PEs, 0 failed\n");
}

// Over TCP, MPICH 4.0 can hang in MPI_Finalize. Over shared memory it looks a peer up by its process id,
// which is the same on all hosts only while they are fresh.
TEST_CASE("MPI shares its launcher, whichever starts first") {
  if (!has_hosts()) return;
  for (const std::string order : {"first", "second"}) {
    const auto ran = expect_on_hosts("order=" + order + R"(
      for mpi in openmpi mpich; do GNISIM_MPI=$mpi gnisim cc $SOURCE/tests/programs/with_mpi.c -o $mpi; done
      mpiexec.mpich -genv UCX_TLS self,sysv -hosts red,green,blue -n 3 ./mpich $order
      gnisim run --fault 'error op=put from=2 expect=1' -- $mpirun ./openmpi $order)");
    CHECK(ran.out == "3 PEs, 0 failed\n3 PEs, 1 failed\n");
  }
}

TEST_CASE("rules, summaries and traces cover all hosts") {
  if (!has_hosts()) return;
  const auto ran = expect_on_hosts(
      R"sh(gnisim run --stats --trace t.json --fault 'drop nth=1 expect=3' -- $mpirun $programs/stream 30
    python3 -c 'import json; print(sum(e.get("name") == "dmapp_put_nbi" for e in json.load(open("t.json"))["traceEvents"]))'
    gnisim run --fault 'delay 1ms from=2 nth=1 expect=2' -- $mpirun $programs/stream 1 || echo $?
    gnisim run -N 2 --fault 'error to=3 nth=1' -- mpirun.openmpi --host red:2,green:2 $programs/talker 1)sh",
      0, "3 hits of 'drop nth=1 expect=3'");
  CHECK(ran.out == "90\n67\n2 inlined 1\n");
  CHECK((ran.says("expected 2 hits and had 1") && !ran.says("matched nothing")));
}

TEST_CASE("all hosts use the seed that is printed") {
  if (!has_hosts()) return;
  expect_on_hosts(R"sh(gnisim run --chaos --trace t.json -- $mpirun $programs/stream 1 2>said
    [ "$(sed -n 's/.*repeat this run with --seed //p' said)" = $(sed -n '1s/.*"seed":\([0-9]*\).*/\1/p' t.json) ])sh");
}

TEST_CASE("any host shows and changes the whole job, and a link needs the job's secret") {
  if (!has_hosts()) return;
  const auto ran =
      expect_on_hosts(R"sh(gnisim run --interface eth0 -- $mpirun $programs/talker 0 & job=$!; until_running 3
    port=$(on red ss -Htlnp | awk '/gnisim/ { print $4 }'); [ ${port%:*} = 10.77.0.1 ]
    python3 - ${port#*:} <<'END'
import socket, struct, sys
link = socket.create_connection(("red", sys.argv[1]))
greeting = link.recv(24, socket.MSG_WAITALL)
link.send(greeting[:8] + struct.pack("<Q32sI", 36, b"a guess", 2))
assert link.recv(1) == b""
END
    on green gnisim fault add "'error from=2 nth=5'" >/dev/null
    until_true 'on blue gnisim fault list | grep -q "^ *1  *1 "'
    on green gnisim status; ! on red gnisim attach 2 || exit 1
    touch stop; wait $job)sh",
                      0, "refused a link from 10.77.0.254: it lacks the job's secret");
  CHECK((ran.prints("PE 2: running on blue") && ran.prints("rule 'error from=2 nth=5': 1 hit") &&
         ran.says("PE 2 runs on the host blue")));
}

TEST_CASE("a cut link or a lost host gives the chip's errors, and no hang") {
  if (!has_hosts()) return;
  // The launcher's own traffic goes on.
  for (const std::string harm : {"on blue ip route add blackhole 10.77.0.1",
                                 "on blue pkill -STOP gnisim-daemon; (until_true '[ -s out ]'; on blue pkill "
                                 "-CONT gnisim-daemon) &"}) {
    const auto ran = expect_on_hosts(
        "gnisim run --explain --link-timeout 2s -- $mpirun $programs/until_failure >out & job=$!; "
        "until_started 3\n" +
            harm + "\nwait $job || cat out",
        0, "red has lost the host blue, with PE 2: it has been silent for 2 s");
    CHECK((ran.out == "two puts have failed\n" && ran.says("ORB_TIMEOUT") &&
           ran.says("ENDPOINT_UNREACHABLE") &&
           ran.says("PMI_Barrier waits for PE 2, whose host is unreachable")));
  }
}

TEST_CASE("large puts arrive whole, also through a narrow socket and where pages cannot be lent") {
  if (!has_hosts()) return;
  expect_on_hosts(R"($mpirun $programs/bulk; $mpirun $programs/bulk copy
    on red "echo 4096 16384 100000 >/proc/sys/net/ipv4/tcp_wmem"; $mpirun $programs/bulk)");
}

TEST_CASE("a timeout ends a job that has lost its first host") {
  if (!has_hosts()) return;
  test::expect_timeout(on_hosts(
                           R"sh(gnisim run $timeout --link-timeout 2s -- $mpirun $programs/spinner & job=$!
    until_true "[ \$(ls | grep -c ^started) = 3 ] && echo all have started >&2 || is_gone $job"
    for host in green blue; do on $host ip route add blackhole 10.77.0.1; done; wait $job)sh"),
                       {"all have started", "the job has run out of time"}, 8);
}

TEST_CASE("hosts that cannot link end the job, with the cure") {
  if (!has_hosts()) return;
  expect_on_hosts(R"(on green ip route add blackhole 10.77.0.1
    gnisim run --link-timeout 300ms -- mpirun.openmpi --host red,green $examples/stencil)",
                  125, "open the firewall, or choose another --interface");
}

TEST_CASE("a hang across hosts is explained") {
  if (!has_hosts()) return;
  expect_on_hosts("$mpirun $programs/stuck set", 124,
                  "PEs 0-1: waiting for its process set, which lacks PE 2");
  expect_on_hosts("mpirun.openmpi --host red:2,green $programs/stuck forsaken", 124, "the job is deadlocked");
  test::expect_timeout(on_hosts("gnisim run $timeout -- $mpirun $programs/stuck spin"),
                       {"PEs 0,2: waiting for the barrier, which lacks PE 1"}, 4);
}

TEST_CASE("what cannot span hosts is refused by name") {
  if (!has_hosts()) return;
  const auto ran = expect_on_hosts(R"(for option in --timing --check '--interface 192.0.2.0/24'; do
      gnisim run $option -- $mpirun $examples/stencil || echo $?
    done)",
                                   0, "--timing cannot span hosts");
  CHECK((ran.out == "125\n125\n125\n" && ran.says("--check cannot span hosts") &&
         ran.says("has no interface '192.0.2.0/24'")));
}
